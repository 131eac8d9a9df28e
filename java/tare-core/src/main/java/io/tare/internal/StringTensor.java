package io.tare.internal;

import io.tare.types.TString;
import java.nio.ReadOnlyBufferException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.util.function.Function;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.ndarray.buffer.layout.DataLayouts;
import org.tensorflow.ndarray.impl.buffer.AbstractDataBuffer;
import org.tensorflow.ndarray.impl.buffer.Validator;
import org.tensorflow.ndarray.impl.dense.DenseNdArray;

/** A tensor of strings, which are copied out of native memory one at a time. */
public final class StringTensor extends DenseNdArray<String> implements TString, TypedTensor {
  private static final int MOST_STRINGS = Integer.MAX_VALUE - 8;

  private final TensorMemory memory;
  private final Charset charset;

  StringTensor(TensorMemory memory, Charset charset) {
    super(DataLayouts.ofStrings(charset).applyTo(new Elements(memory)), memory.shape());
    this.memory = memory;
    this.charset = charset;
  }

  public static <T> TString of(Shape shape, DataBuffer<T> data, Function<T, byte[]> encoder) {
    long count = Tensors.requireEnough(shape, data);
    if (count > MOST_STRINGS) {
      throw new IllegalArgumentException("shape " + shape + " has too many strings to copy");
    }
    byte[][] strings = new byte[(int) count][];
    for (int i = 0; i < strings.length; i++) {
      T element = data.getObject(i);
      if (element == null) {
        throw new NullPointerException(
            "string " + i + " of a tensor of shape " + shape + " is null");
      }
      strings[i] = encoder.apply(element);
    }
    NativeLibrary.require();
    long[] record = Native.tensorOfStrings(Region.currentHandle(), shape.asArray(), strings);
    TensorMemory memory = TensorMemory.adopt(record);
    return new StringTensor(memory, StandardCharsets.UTF_8);
  }

  /** The elements in row-major order. */
  public static <T> DataBuffer<T> flatten(NdArray<T> array, Class<T> type) {
    DataBuffer<T> elements = DataBuffers.ofObjects(type, Tensors.elementCount(array.shape()));
    if (elements.size() > 0) {
      array.copyTo(elements);
    }
    return elements;
  }

  @Override
  public TString using(Charset charset) {
    return new StringTensor(memory, charset);
  }

  @Override
  public NdArray<byte[]> asBytes() {
    return NdArrays.wrap(shape(), new Elements(memory));
  }

  @Override
  public TensorMemory memory() {
    return memory;
  }

  Charset charset() {
    return charset;
  }

  private static final class Elements extends AbstractDataBuffer<byte[]> {
    private final TensorMemory memory;
    private final long start;
    private final long size;

    Elements(TensorMemory memory) {
      this(memory, 0, memory.shape().size());
    }

    Elements(TensorMemory memory, long start, long size) {
      this.memory = memory;
      this.start = start;
      this.size = size;
    }

    @Override
    public long size() {
      return size;
    }

    @Override
    public boolean isReadOnly() {
      return true;
    }

    @Override
    public byte[] getObject(long index) {
      Validator.getArgs(this, index);
      return memory.string(start + index);
    }

    @Override
    public DataBuffer<byte[]> setObject(byte[] value, long index) {
      throw new ReadOnlyBufferException();
    }

    @Override
    public DataBuffer<byte[]> slice(long index, long length) {
      Validator.sliceArgs(this, index, length);
      return new Elements(memory, start + index, length);
    }
  }
}
