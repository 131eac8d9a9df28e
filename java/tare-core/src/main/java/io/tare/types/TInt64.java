package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TIntegral;
import java.util.function.Consumer;
import org.tensorflow.ndarray.LongNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.LongDataBuffer;

/** A tensor of 64-bit signed integers. */
public interface TInt64 extends LongNdArray, TIntegral {
  /** Allocates a scalar. */
  static TInt64 scalarOf(long value) {
    TInt64 tensor = tensorOf(Shape.scalar());
    tensor.setLong(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TInt64 vectorOf(long... values) {
    return Tensors.vectorOf(TInt64.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TInt64 tensorOf(NdArray<Long> src) {
    return Tensors.copyOf(TInt64.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TInt64 tensorOf(Shape shape) {
    return Tensor.of(TInt64.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TInt64 tensorOf(Shape shape, LongDataBuffer data) {
    return Tensors.copyOf(TInt64.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TInt64 tensorOf(Shape shape, Consumer<TInt64> dataInit) {
    return Tensor.of(TInt64.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TInt64 sparseTensorOf(TInt64 indices, TInt64 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
