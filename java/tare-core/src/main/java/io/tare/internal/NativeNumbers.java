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

  @Override
  public final <R> R accept(DataStorageVisitor<R> visitor) {
    if (!isLibraryVisitor(visitor, NIO_BUFFERS)) {
      return super.accept(visitor);
    }
    if (size * width > AddressSpace.REACH) {
      return visitor.fallback();
    }
    memory.pin();
    try {
      return visit(visitor, typed(AddressSpace.range(address, (int) (size * width))));
    } finally {
      memory.unpin();
    }
  }

  @Override
  final boolean copyInBulk(DataBuffer<T> dst, long count) {
    return dst.accept(new NioTarget(count));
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

  private static <R> R visit(DataStorageVisitor<R> visitor, Buffer buffer) {
    if (buffer instanceof FloatBuffer floats) {
      return visitor.visit(floats);
    } else if (buffer instanceof IntBuffer ints) {
      return visitor.visit(ints);
    } else if (buffer instanceof ByteBuffer bytes) {
      return visitor.visit(bytes);
    } else if (buffer instanceof LongBuffer longs) {
      return visitor.visit(longs);
    } else if (buffer instanceof DoubleBuffer doubles) {
      return visitor.visit(doubles);
    }
    return visitor.visit((ShortBuffer) buffer);
  }

  /** Copies into a data buffer that shows its storage as a NIO buffer, as arrays' buffers do. */
  private final class NioTarget implements DataStorageVisitor<Boolean> {
    private final long count;

    NioTarget(long count) {
      this.count = count;
    }

    @Override
    public Boolean visit(ByteBuffer buffer) {
      return fill(buffer);
    }

    @Override
    public Boolean visit(ShortBuffer buffer) {
      return fill(buffer);
    }

    @Override
    public Boolean visit(IntBuffer buffer) {
      return fill(buffer);
    }

    @Override
    public Boolean visit(LongBuffer buffer) {
      return fill(buffer);
    }

    @Override
    public Boolean visit(FloatBuffer buffer) {
      return fill(buffer);
    }

    @Override
    public Boolean visit(DoubleBuffer buffer) {
      return fill(buffer);
    }

    @Override
    public Boolean fallback() {
      return false;
    }

    private boolean fill(Buffer buffer) {
      if (count > buffer.remaining()) {
        return false;
      }
      readInto(buffer.slice(buffer.position(), (int) count));
      return true;
    }
  }
}
