package io.tare.types;

import io.tare.SparseTensor;
import io.tare.Tensor;
import io.tare.internal.Tensors;
import io.tare.types.family.TIntegral;
import java.util.function.Consumer;
import org.tensorflow.ndarray.ByteNdArray;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;

/** A tensor of 8-bit unsigned integers, read and written as the bits of a {@code byte}. */
public interface TUint8 extends ByteNdArray, TIntegral {
  /** Allocates a scalar. */
  static TUint8 scalarOf(byte value) {
    TUint8 tensor = tensorOf(Shape.scalar());
    tensor.setByte(value);
    return tensor;
  }

  /** Allocates a vector. */
  static TUint8 vectorOf(byte... values) {
    return Tensors.vectorOf(TUint8.class, values);
  }

  /** Allocates a copy of {@code src}. */
  static TUint8 tensorOf(NdArray<Byte> src) {
    return Tensors.copyOf(TUint8.class, src);
  }

  /** Allocates a tensor of zeros. */
  static TUint8 tensorOf(Shape shape) {
    return Tensor.of(TUint8.class, shape);
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TUint8 tensorOf(Shape shape, ByteDataBuffer data) {
    return Tensors.copyOf(TUint8.class, shape, data);
  }

  /** Allocates a tensor for {@code dataInit} to fill, and closes it if that throws. */
  static TUint8 tensorOf(Shape shape, Consumer<TUint8> dataInit) {
    return Tensor.of(TUint8.class, shape, dataInit);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TUint8 sparseTensorOf(TInt64 indices, TUint8 values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }
}
