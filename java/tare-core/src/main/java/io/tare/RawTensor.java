package io.tare;

import io.tare.internal.Bridge;
import io.tare.internal.TensorMemory;
import io.tare.proto.DataType;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;

/**
 * A tensor as bytes. A run also returns one for a data type that has no Java type, such as int8 or
 * complex64.
 */
public final class RawTensor implements Tensor {
  static {
    Bridge.install(new ApiBridge());
  }

  private final TensorMemory memory;

  RawTensor(TensorMemory memory) {
    this.memory = memory;
  }

  /**
   * Returns the elements' bytes, in row-major order and native byte order. Writes change the
   * tensor.
   *
   * @throws UnsupportedOperationException if the elements have no fixed width, as strings do
   */
  public ByteDataBuffer data() {
    return memory.bytes();
  }

  @Override
  public DataType dataType() {
    return memory.dataType();
  }

  @Override
  public long numBytes() {
    return memory.numBytes();
  }

  @Override
  public Shape shape() {
    return memory.shape();
  }

  @Override
  public RawTensor asRawTensor() {
    return this;
  }

  @Override
  public void close() {
    memory.close();
  }

  @Override
  public String toString() {
    return dataType() + " tensor with shape " + shape();
  }

  TensorMemory memory() {
    return memory;
  }
}
