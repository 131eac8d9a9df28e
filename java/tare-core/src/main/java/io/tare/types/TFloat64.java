package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TFloating;
import java.util.function.Consumer;
import org.tensorflow.ndarray.DoubleNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DoubleDataBuffer;

/** A tensor of 64-bit floats. */
public interface TFloat64 extends DoubleNdArray, TFloating {
  /** Allocates a scalar. */
  static TFloat64 scalarOf(double value) {
    TFloat64 tensor = tensorOf(Shape.scalar());
    tensor.setDouble(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TFloat64 vectorOf(double... values) {
    return Tensors.vectorOf(TFloat64.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TFloat64 tensorOf(NdArray<Double> src) {
    return Tensors.copyOf(TFloat64.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TFloat64 tensorOf(Shape shape) {
    return Tensor.of(TFloat64.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TFloat64 tensorOf(Shape shape, DoubleDataBuffer data) {
    return Tensors.copyOf(TFloat64.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TFloat64 tensorOf(Shape shape, Consumer<TFloat64> dataInit) {
    return Tensor.of(TFloat64.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TFloat64 sparseTensorOf(TInt64 indices, TFloat64 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
