package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.TBool;
import io.tare.types.TInt32;
import java.util.Arrays;
import java.util.List;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.index.Indices;

/** The dimensions of a tensor that a boolean mask covers, and the sizes on either side of them. */
record MaskSpan(Scope scope, Operand<TInt32> sizes, int start, int end) {
  /** A negative {@code axis} counts from the end. */
  static MaskSpan of(Scope scope, Operand<?> tensor, Operand<TBool> mask, int axis) {
    Shape whole = tensor.shape();
    Shape part = mask.shape();
    if (part.numDimensions() < 1) {
      throw new IllegalArgumentException(
          "a mask must have a known rank of at least 1, but its shape is " + part);
    }
    int start = axis < 0 ? axis + whole.numDimensions() : axis;
    long end = (long) start + part.numDimensions();
    boolean fits =
        whole.isUnknown()
            ? axis >= 0 && end <= Integer.MAX_VALUE
            : start >= 0
                && end <= whole.numDimensions()
                && part.isCompatibleWith(
                    Shape.of(Arrays.copyOfRange(whole.asArray(), start, (int) end)));
    if (!fits) {
      throw new IllegalArgumentException(
          "a mask of shape %s doesn't fit a tensor of shape %s at axis %d"
              .formatted(part, whole, axis));
    }
    return new MaskSpan(scope, io.tare.op.core.Shape.create(scope, tensor), start, (int) end);
  }

  Operand<TInt32> covered() {
    return StridedSliceHelper.stridedSlice(scope, sizes, Indices.range(start, end));
  }

  /** The sizes before the mask, and then {@code rest}. */
  Operand<TInt32> leading(Operand<TInt32> rest) {
    return join(StridedSliceHelper.stridedSlice(scope, sizes, Indices.sliceTo(start)), rest);
  }

  /** {@code first}, and then the sizes after the mask. */
  Operand<TInt32> trailing(Operand<TInt32> first) {
    return join(first, StridedSliceHelper.stridedSlice(scope, sizes, Indices.sliceFrom(end)));
  }

  private Operand<TInt32> join(Operand<TInt32> first, Operand<TInt32> second) {
    return Concat.create(scope, List.of(first, second), Constant.scalarOf(scope, 0));
  }
}
