package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.proto.DataType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import org.tensorflow.ndarray.Shape;

/** A reply from the native library, read from front to back: numbers, and counted bytes. */
public final class Answer {
  private final ByteBuffer rest;

  public Answer(byte[] bytes) {
    rest = ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Reads a handle without allocating, so that a full heap can't lose it. */
  public static long firstNumber(byte[] bytes) {
    long number = 0;
    for (int i = Long.BYTES - 1; i >= 0; i--) {
      number = number << Byte.SIZE | Byte.toUnsignedLong(bytes[i]);
    }
    return number;
  }

  public long number() {
    return rest.getLong();
  }

  public byte[] bytes() {
    byte[] bytes = new byte[(int) number()];
    rest.get(bytes);
    return bytes;
  }

  public String text() {
    return new String(bytes(), UTF_8);
  }

  public <T> List<T> list(Function<Answer, T> read) {
    List<T> items = new ArrayList<>();
    for (long left = number(); left > 0; left--) {
      items.add(read.apply(this));
    }
    return Collections.unmodifiableList(items);
  }

  public List<String> texts() {
    return list(Answer::text);
  }

  public ValueType valueType() {
    DataType dataType = DataType.forNumber((int) number());
    int rank = (int) number();
    long[] sizes = new long[Math.max(rank, 0)];
    for (int axis = 0; axis < rank; axis++) {
      sizes[axis] = number();
    }
    return new ValueType(dataType, rank < 0 ? Shape.unknown() : Shape.of(sizes));
  }
}
