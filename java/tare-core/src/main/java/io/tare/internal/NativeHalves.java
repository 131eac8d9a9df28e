package io.tare.internal;

import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.util.Objects;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;
import org.tensorflow.ndarray.buffer.ShortDataBuffer;
import org.tensorflow.ndarray.buffer.layout.FloatDataLayout;
import org.tensorflow.ndarray.impl.buffer.AbstractDataBuffer;
import org.tensorflow.ndarray.impl.buffer.Validator;

/**
 * A float16 or bfloat16 tensor's memory as floats. The array library's layouts convert, so values
 * round as they do in TensorFlow Java; copies go through the heap a block at a time.
 */
final class NativeHalves extends AbstractDataBuffer<Float> implements FloatDataBuffer {
  private static final int BLOCK = 4096;

  private final ShortDataBuffer bits;
  private final FloatDataLayout<ShortDataBuffer> layout;

  NativeHalves(ShortDataBuffer bits, FloatDataLayout<ShortDataBuffer> layout) {
    this.bits = bits;
    this.layout = layout;
  }

  @Override
  public long size() {
    return bits.size();
  }

  @Override
  public boolean isReadOnly() {
    return false;
  }

  @Override
  public float getFloat(long index) {
    return layout.readFloat(bits, index);
  }

  @Override
  public FloatDataBuffer setFloat(float value, long index) {
    layout.writeFloat(bits, value, index);
    return this;
  }

  @Override
  public FloatDataBuffer read(float[] dst, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, dst.length);
    if (length > size()) {
      throw new BufferUnderflowException();
    }
    short[] block = new short[Math.min(length, BLOCK)];
    ShortDataBuffer staged = DataBuffers.of(block, false, false);
    for (int done = 0, count; done < length; done += count) {
      count = Math.min(length - done, BLOCK);
      bits.offset(done).read(block, 0, count);
      for (int i = 0; i < count; i++) {
        dst[offset + done + i] = layout.readFloat(staged, i);
      }
    }
    return this;
  }

  @Override
  public FloatDataBuffer write(float[] src, int offset, int length) {
    Objects.checkFromIndexSize(offset, length, src.length);
    if (length > size()) {
      throw new BufferOverflowException();
    }
    short[] block = new short[Math.min(length, BLOCK)];
    ShortDataBuffer staged = DataBuffers.of(block, false, false);
    for (int done = 0, count; done < length; done += count) {
      count = Math.min(length - done, BLOCK);
      for (int i = 0; i < count; i++) {
        layout.writeFloat(staged, src[offset + done + i], i);
      }
      bits.offset(done).write(block, 0, count);
    }
    return this;
  }

  @Override
  public FloatDataBuffer copyTo(DataBuffer<Float> dst, long size) {
    Validator.copyToArgs(this, dst, size);
    if (dst instanceof NativeHalves other && other.layout.equals(layout)) {
      bits.copyTo(other.bits, size);
    } else if (dst instanceof FloatDataBuffer floats) {
      copy(this, floats, size);
    } else {
      slowCopyTo(dst, size);
    }
    return this;
  }

  @Override
  public FloatDataBuffer slice(long index, long size) {
    return new NativeHalves(bits.slice(index, size), layout);
  }

  /**
   * Fills this buffer from the start of {@code src}, which left alone would write one at a time.
   */
  void fillFrom(FloatDataBuffer src) {
    if (src.size() < size()) {
      throw new BufferUnderflowException();
    }
    copy(src, this, size());
  }

  private static void copy(FloatDataBuffer src, FloatDataBuffer dst, long size) {
    float[] block = new float[(int) Math.min(size, BLOCK)];
    for (long done = 0; done < size; done += BLOCK) {
      int count = (int) Math.min(size - done, BLOCK);
      src.slice(done, count).read(block, 0, count);
      dst.slice(done, count).write(block, 0, count);
    }
  }
}
