package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TIntegral;
import java.util.function.Consumer;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.ShortNdArray;
import org.tensorflow.ndarray.buffer.ShortDataBuffer;

/** A tensor of 16-bit unsigned integers, read and written as the bits of a {@code short}. */
public interface TUint16 extends ShortNdArray, TIntegral {
  /** Allocates a scalar. */
  static TUint16 scalarOf(short value) {
    TUint16 tensor = tensorOf(Shape.scalar());
    tensor.setShort(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TUint16 vectorOf(short... values) {
    return Tensors.vectorOf(TUint16.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TUint16 tensorOf(NdArray<Short> src) {
    return Tensors.copyOf(TUint16.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TUint16 tensorOf(Shape shape) {
    return Tensor.of(TUint16.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TUint16 tensorOf(Shape shape, ShortDataBuffer data) {
    return Tensors.copyOf(TUint16.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TUint16 tensorOf(Shape shape, Consumer<TUint16> dataInit) {
    return Tensor.of(TUint16.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TUint16 sparseTensorOf(TInt64 indices, TUint16 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
