package io.tare.internal;

import java.util.Map;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBufferWindow;
import org.tensorflow.ndarray.buffer.DataStorageVisitor;
import org.tensorflow.ndarray.impl.buffer.AbstractDataBuffer;
import org.tensorflow.ndarray.impl.buffer.AbstractDataBufferWindow;
import org.tensorflow.ndarray.impl.buffer.Validator;

/**
 * Part of a tensor's memory, as elements of one width. It keeps the tensor reachable, and pins it
 * for each access.
 *
 * @param <T> the boxed type of the elements
 * @param <B> the kind of buffer that the subclass is
 */
abstract class NativeBuffer<T, B extends DataBuffer<T>> extends AbstractDataBuffer<T> {
  private static final String RAW = "org.tensorflow.ndarray.impl.buffer.raw.";

  /** The visitors with which the array library's own buffers copy, and their elements' widths. */
  private static final Map<String, Integer> COPIERS =
      Map.of(
          RAW + "BooleanRawDataBuffer$1", 1,
          RAW + "ByteRawDataBuffer$1", Byte.BYTES,
          RAW + "ShortRawDataBuffer$1", Short.BYTES,
          RAW + "IntRawDataBuffer$1", Integer.BYTES,
          RAW + "FloatRawDataBuffer$1", Float.BYTES,
          RAW + "LongRawDataBuffer$1", Long.BYTES,
          RAW + "DoubleRawDataBuffer$1", Double.BYTES);

  final TensorMemory memory;
  final long size;
  final int width;

  /** Only a window's changes, and then within its parent's bounds. */
  volatile long address;

  NativeBuffer(TensorMemory memory, long address, long size, int width) {
    this.memory = memory;
    this.address = address;
    this.size = size;
    this.width = width;
  }

  /** A buffer of the same kind on another part of the same tensor. */
  abstract B view(long address, long size);

  /** Copies to the start of {@code dst}, which has room. Returns false if it knows no quick way. */
  abstract boolean copyInBulk(DataBuffer<T> dst, long count);

  @Override
  public final long size() {
    return size;
  }

  @Override
  public final boolean isReadOnly() {
    return false;
  }

  @Override
  public final B slice(long index, long length) {
    if (index < 0 || length < 0 || length > size - index) {
      throw new IllegalArgumentException(
          "a buffer of " + size + " elements has no " + length + " from index " + index + " on");
    }
    return view(address + index * width, length);
  }

  @Override
  public final B copyTo(DataBuffer<T> dst, long count) {
    Validator.copyToArgs(this, dst, count);
    Validator.narrowArgs(this, count);
    if (dst instanceof NativeBuffer<?, ?> other && other.getClass() == getClass()) {
      copyBytes(other, count * width);
    } else if (!copyInBulk(dst, count)) {
      slowCopyTo(dst, count);
    }
    return self();
  }

  @Override
  public final DataBufferWindow<B> window(long length) {
    if (length > size) {
      // Iterating over an empty array asks for this, and falls back to slices.
      throw new UnsupportedOperationException("the window is larger than the buffer");
    }
    long start = address;
    return new AbstractDataBufferWindow<B>(slice(0, length), size) {
      @Override
      protected void offset(long index) {
        ((NativeBuffer<?, ?>) buffer()).address = start + index * width;
      }
    };
  }

  /**
   * A visitor could keep the address beyond the pin, so only those of the array library's own
   * buffers get it. They copy and return, which makes copies into a tensor quick. They don't look
   * at the width, which after an unchecked cast may be less than theirs.
   */
  @Override
  public <R> R accept(DataStorageVisitor<R> visitor) {
    if (!isCopier(visitor.getClass())) {
      return visitor.fallback();
    }
    memory.pin();
    try {
      return visitor.visit(address, size * width, width);
    } finally {
      memory.unpin();
    }
  }

  private boolean isCopier(Class<?> type) {
    return COPIERS.getOrDefault(type.getName(), 0) == width
        && type.getClassLoader() == DataBuffer.class.getClassLoader();
  }

  /** Holds the tensor, and returns the address of an element. The caller lets go. */
  final long holdElement(long index) {
    if (index < 0 || index >= size) {
      throw new IndexOutOfBoundsException("index " + index + " is not below " + size);
    }
    memory.hold();
    return address + index * width;
  }

  @SuppressWarnings("unchecked") // Each subclass implements its B.
  final B self() {
    return (B) this;
  }

  private void copyBytes(NativeBuffer<?, ?> dst, long bytes) {
    memory.pin();
    try {
      dst.memory.pin();
      try {
        long from = address;
        long to = dst.address;
        for (long done = 0; done < bytes; done += AddressSpace.REACH) {
          int length = (int) Math.min(bytes - done, AddressSpace.REACH);
          // Two parts of one tensor may overlap, so a move upwards starts from the end.
          long at = to > from ? bytes - done - length : done;
          AddressSpace.range(to + at, length).put(AddressSpace.range(from + at, length));
        }
      } finally {
        dst.memory.unpin();
      }
    } finally {
      memory.unpin();
    }
  }
}
