package io.tare.types;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.SparseTensor;
import io.tare.internal.StringTensor;
import io.tare.types.family.TType;
import java.nio.charset.Charset;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;

/**
 * A read-only tensor of byte strings. They are read and written as UTF-8 text unless another
 * charset is given, and no element may be null.
 */
public interface TString extends NdArray<String>, TType {
  /** Allocates a scalar. */
  static TString scalarOf(String value) {
    return tensorOf(Shape.scalar(), DataBuffers.of(new String[] {value}, true, false));
  }

  /** Allocates a vector. */
  static TString vectorOf(String... values) {
    if (values == null) {
      throw new IllegalArgumentException("the values of a vector must not be null");
    }
    return tensorOf(Shape.of(values.length), DataBuffers.of(values, true, false));
  }

  /** Allocates a copy of {@code src}. */
  static TString tensorOf(NdArray<String> src) {
    return tensorOf(UTF_8, src);
  }

  /** Allocates a copy of {@code src}, encoded in {@code charset}. */
  static TString tensorOf(Charset charset, NdArray<String> src) {
    return tensorOf(charset, src.shape(), StringTensor.flatten(src, String.class));
  }

  /** Allocates a tensor, and fills it from the start of {@code data} in row-major order. */
  static TString tensorOf(Shape shape, DataBuffer<String> data) {
    return tensorOf(UTF_8, shape, data);
  }

  /** Like {@link #tensorOf(Shape, DataBuffer)}, but encodes in {@code charset}. */
  static TString tensorOf(Charset charset, Shape shape, DataBuffer<String> data) {
    return StringTensor.of(shape, data, text -> text.getBytes(charset));
  }

  /** Allocates a copy of {@code src}, whose bytes need not be text. */
  static TString tensorOfBytes(NdArray<byte[]> src) {
    return tensorOfBytes(src.shape(), StringTensor.flatten(src, byte[].class));
  }

  /** Like {@link #tensorOf(Shape, DataBuffer)}, for bytes that need not be text. */
  static TString tensorOfBytes(Shape shape, DataBuffer<byte[]> data) {
    return StringTensor.of(shape, data, bytes -> bytes);
  }

  /** Like {@link SparseTensor#of}, but returns the sparse tensor as one of this type. */
  static TString sparseTensorOf(TInt64 indices, TString values, TInt64 denseShape) {
    return SparseTensor.of(indices, values, denseShape).asTypedTensor();
  }

  /** Returns a view of this tensor that decodes with {@code charset}. */
  TString using(Charset charset);

  /** Returns a view of this tensor whose elements are the undecoded bytes. */
  NdArray<byte[]> asBytes();
}
