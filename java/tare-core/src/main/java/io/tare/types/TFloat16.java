package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TFloating;
import java.util.function.Consumer;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;

/** A tensor of IEEE 754 half-precision floats, read and written as {@code float}. */
public interface TFloat16 extends FloatNdArray, TFloating {
  /** Allocates a scalar. */
  static TFloat16 scalarOf(float value) {
    TFloat16 tensor = tensorOf(Shape.scalar());
    tensor.setFloat(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TFloat16 vectorOf(float... values) {
    return Tensors.vectorOf(TFloat16.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TFloat16 tensorOf(NdArray<Float> src) {
    return Tensors.copyOf(TFloat16.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TFloat16 tensorOf(Shape shape) {
    return Tensor.of(TFloat16.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TFloat16 tensorOf(Shape shape, FloatDataBuffer data) {
    return Tensors.copyOf(TFloat16.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TFloat16 tensorOf(Shape shape, Consumer<TFloat16> dataInit) {
    return Tensor.of(TFloat16.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TFloat16 sparseTensorOf(TInt64 indices, TFloat16 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
