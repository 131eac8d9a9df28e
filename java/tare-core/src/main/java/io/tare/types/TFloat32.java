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

/** A tensor of 32-bit floats. */
public interface TFloat32 extends FloatNdArray, TFloating {
  /** Allocates a scalar. */
  static TFloat32 scalarOf(float value) {
    TFloat32 tensor = tensorOf(Shape.scalar());
    tensor.setFloat(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TFloat32 vectorOf(float... values) {
    return Tensors.vectorOf(TFloat32.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TFloat32 tensorOf(NdArray<Float> src) {
    return Tensors.copyOf(TFloat32.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TFloat32 tensorOf(Shape shape) {
    return Tensor.of(TFloat32.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TFloat32 tensorOf(Shape shape, FloatDataBuffer data) {
    return Tensors.copyOf(TFloat32.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TFloat32 tensorOf(Shape shape, Consumer<TFloat32> dataInit) {
    return Tensor.of(TFloat32.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TFloat32 sparseTensorOf(TInt64 indices, TFloat32 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
