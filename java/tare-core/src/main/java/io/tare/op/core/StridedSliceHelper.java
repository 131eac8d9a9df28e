package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.family.TType;
import java.util.Arrays;
import java.util.function.Predicate;
import java.util.function.ToLongFunction;
import org.tensorflow.ndarray.index.Index;
import org.tensorflow.ndarray.index.Indices;

/** Slices with the array library's indices, behind {@code tf.stridedSlice(input, indices)}. */
public final class StridedSliceHelper {
  private StridedSliceHelper() {}

  /**
   * The part of {@code input} that the indices pick, as NumPy's would.
   *
   * @param indices from {@code Indices}: points, ranges, steps, new axes and at most one ellipsis;
   *     null takes a whole dimension
   * @throws UnsupportedOperationException for an index that is not evenly spaced, such as a list
   */
  public static <T extends TType> StridedSlice<T> stridedSlice(
      Scope scope, Operand<T> input, Index... indices) {
    if (indices.length > Long.SIZE) {
      throw new IllegalArgumentException("a slice can't have " + indices.length + " indices");
    }
    Index[] all = new Index[indices.length];
    for (int i = 0; i < all.length; i++) {
      all[i] = indices[i] == null ? Indices.all() : indices[i];
      if (!all[i].isStridedSlicingCompliant()) {
        throw new UnsupportedOperationException(
            "index " + i + ", " + all[i] + ", is not a strided slice; use tf.gather");
      }
    }
    if (Long.bitCount(mask(all, Index::isEllipsis)) > 1) {
      throw new IllegalArgumentException("a slice can have only one ellipsis");
    }
    return StridedSlice.create(
        scope,
        input,
        Constant.vectorOf(scope, values(all, Index::begin)),
        Constant.vectorOf(scope, values(all, Index::end)),
        Constant.vectorOf(scope, values(all, Index::stride)),
        StridedSlice.beginMask(mask(all, Index::beginMask))
            .endMask(mask(all, Index::endMask))
            .ellipsisMask(mask(all, Index::isEllipsis))
            .newAxisMask(mask(all, Index::isNewAxis))
            .shrinkAxisMask(mask(all, Index::isPoint)));
  }

  private static long[] values(Index[] indices, ToLongFunction<Index> value) {
    return Arrays.stream(indices).mapToLong(value).toArray();
  }

  private static long mask(Index[] indices, Predicate<Index> isSet) {
    long mask = 0;
    for (int i = 0; i < indices.length; i++) {
      mask |= isSet.test(indices[i]) ? 1L << i : 0;
    }
    return mask;
  }
}
