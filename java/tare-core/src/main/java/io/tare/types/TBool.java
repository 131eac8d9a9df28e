package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TType;
import java.util.function.Consumer;
import org.tensorflow.ndarray.BooleanNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.BooleanDataBuffer;

/** A tensor of booleans, one byte each. */
public interface TBool extends BooleanNdArray, TType {
  /** Allocates a scalar. */
  static TBool scalarOf(boolean value) {
    TBool tensor = tensorOf(Shape.scalar());
    tensor.setBoolean(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TBool vectorOf(boolean... values) {
    return Tensors.vectorOf(TBool.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TBool tensorOf(NdArray<Boolean> src) {
    return Tensors.copyOf(TBool.class, src);
  }

  /** Allocates a tensor of false values. */
  static TBool tensorOf(Shape shape) {
    return Tensor.of(TBool.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TBool tensorOf(Shape shape, BooleanDataBuffer data) {
    return Tensors.copyOf(TBool.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TBool tensorOf(Shape shape, Consumer<TBool> dataInit) {
    return Tensor.of(TBool.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TBool sparseTensorOf(TInt64 indices, TBool values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
