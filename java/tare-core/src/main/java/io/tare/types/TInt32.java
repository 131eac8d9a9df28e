package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TIntegral;
import java.util.function.Consumer;
import org.tensorflow.ndarray.IntNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.IntDataBuffer;

/** A tensor of 32-bit signed integers. */
public interface TInt32 extends IntNdArray, TIntegral {
  /** Allocates a scalar. */
  static TInt32 scalarOf(int value) {
    TInt32 tensor = tensorOf(Shape.scalar());
    tensor.setInt(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TInt32 vectorOf(int... values) {
    return Tensors.vectorOf(TInt32.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TInt32 tensorOf(NdArray<Integer> src) {
    return Tensors.copyOf(TInt32.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TInt32 tensorOf(Shape shape) {
    return Tensor.of(TInt32.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TInt32 tensorOf(Shape shape, IntDataBuffer data) {
    return Tensors.copyOf(TInt32.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TInt32 tensorOf(Shape shape, Consumer<TInt32> dataInit) {
    return Tensor.of(TInt32.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TInt32 sparseTensorOf(TInt64 indices, TInt32 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
