package io.tare.internal;

import java.nio.Buffer;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.FloatBuffer;
import java.nio.IntBuffer;
import java.nio.LongBuffer;
import java.nio.ShortBuffer;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataStorageVisitor;

/** A native buffer of a type that NIO has buffers for, which do its bulk copies. */
abstract class NativeNumbers<T, B extends DataBuffer<T>> extends NativeBuffer<T, B> {
  private static final String NIO_BUFFERS = "org.tensorflow.ndarray.impl.buffer.nio";

  NativeNumbers(TensorMemory memory, long address, long size, int width) {
    super(memory, address, size, width);
  }

  /** The bytes as a NIO buffer of this one's elements. */
  abstract Buffer typed(ByteBuffer bytes);

  /** Fills what remains of {@code dst} from the start of this buffer. */
  final B readInto(Buffer dst) {
    if (dst.remaining() > size) {
      throw new BufferUnderflowException();
    }
    return transfer(dst, true);
  }

  /** Writes what remains of {@code src} to the start of this buffer. */
  final B writeFrom(Buffer src) {
    if (src.remaining() > size) {
      throw new BufferOverflowException();
    }
    return transfer(src, false);
  }

  /**
   * Fills this buffer from the start of one that wraps a NIO buffer, and returns false for any
   * other. Such a source can't be left to push its data: it would skip to its NIO position.
   */
  final boolean pullFrom(DataBuffer<T> src) {
    return wrapsNio(src) && src.accept(new NioCopy(src, size, false));
  }

  @Override
  final boolean copyInBulk(DataBuffer<T> dst, long count) {
    return dst.accept(new NioCopy(dst, count, true));
  }

  private static boolean wrapsNio(DataBuffer<?> buffer) {
    return buffer.getClass().getPackageName().equals(NIO_BUFFERS);
  }

  private B transfer(Buffer other, boolean outwards) {
    memory.pin();
    try {
      int end = other.limit();
      for (long at = address; other.position() < end; at += AddressSpace.REACH) {
        int count = Math.min(end - other.position(), AddressSpace.REACH / width);
        other.limit(other.position() + count);
        Buffer part = typed(AddressSpace.range(at, count * width));
        put(outwards ? other : part, outwards ? part : other);
      }
      return self();
    } finally {
      memory.unpin();
    }
  }

  private static void put(Buffer dst, Buffer src) {
    if (dst instanceof FloatBuffer floats) {
      floats.put((FloatBuffer) src);
    } else if (dst instanceof IntBuffer ints) {
      ints.put((IntBuffer) src);
    } else if (dst instanceof ByteBuffer bytes) {
      bytes.put((ByteBuffer) src);
    } else if (dst instanceof LongBuffer longs) {
      longs.put((LongBuffer) src);
    } else if (dst instanceof DoubleBuffer doubles) {
      doubles.put((DoubleBuffer) src);
    } else {
      ((ShortBuffer) dst).put((ShortBuffer) src);
    }
  }

  /** Copies to or from a data buffer that shows its storage as a NIO buffer, as arrays' do too. */
  private final class NioCopy implements DataStorageVisitor<Boolean> {
    private final boolean ignoresPosition;
    private final long count;
    private final boolean outwards;

    NioCopy(DataBuffer<T> other, long count, boolean outwards) {
      this.ignoresPosition = wrapsNio(other);
      this.count = count;
      this.outwards = outwards;
    }

    @Override
    public Boolean visit(ByteBuffer buffer) {
      return copy(buffer);
    }

    @Override
    public Boolean visit(ShortBuffer buffer) {
      return copy(buffer);
    }

    @Override
    public Boolean visit(IntBuffer buffer) {
      return copy(buffer);
    }

    @Override
    public Boolean visit(LongBuffer buffer) {
      return copy(buffer);
    }

    @Override
    public Boolean visit(FloatBuffer buffer) {
      return copy(buffer);
    }

    @Override
    public Boolean visit(DoubleBuffer buffer) {
      return copy(buffer);
    }

    @Override
    public Boolean fallback() {
      return false;
    }

    private boolean copy(Buffer buffer) {
      int start = ignoresPosition ? 0 : buffer.position();
      if (count > buffer.limit() - start) {
        return false;
      }
      transfer(buffer.slice(start, (int) count), outwards);
      return true;
    }
  }
}
