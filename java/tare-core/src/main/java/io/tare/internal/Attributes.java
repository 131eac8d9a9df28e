package io.tare.internal;

import io.tare.Tensor;
import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/**
 * The attributes of an operation that is being built, encoded for the native side's {@code
 * attributes} module.
 *
 * <p>An entry starts with a word that holds its kind in the low byte, and above that the
 * attribute's position in the op's declaration, plus one. If that is zero, the name follows. A list
 * then has its length, and the values come last. Closing frees the copies of tensor attributes.
 */
public final class Attributes implements AutoCloseable {
  private static final int INT = 0;
  private static final int FLOAT = 1;
  private static final int BOOL = 2;
  private static final int TYPE = 3;
  private static final int STRING = 4;
  private static final int SHAPE = 5;
  private static final int TENSOR = 6;
  private static final int PROTO = 7;
  private static final int INPUT_LIST = 8;
  private static final int LIST = 16;

  private final OpType type;
  private final Words words = new Words();
  private @Nullable List<Claim> copies;

  public Attributes(OpType type) {
    this.type = type;
  }

  public void set(String name, long value) {
    start(name, INT).add(value);
  }

  public void set(String name, long[] values) {
    startList(name, INT, values.length);
    for (long value : values) {
      words.add(value);
    }
  }

  public void set(String name, float value) {
    start(name, FLOAT).add(Float.floatToRawIntBits(value));
  }

  public void set(String name, float[] values) {
    startList(name, FLOAT, values.length);
    for (float value : values) {
      words.add(Float.floatToRawIntBits(value));
    }
  }

  public void set(String name, boolean value) {
    start(name, BOOL).add(value ? 1 : 0);
  }

  public void set(String name, boolean[] values) {
    startList(name, BOOL, values.length);
    for (boolean value : values) {
      words.add(value ? 1 : 0);
    }
  }

  public void set(String name, DataType value) {
    int number = value.getNumber();
    start(name, TYPE).add(number);
  }

  public void set(String name, DataType[] values) {
    Words items = new Words();
    for (DataType value : values) {
      items.add(value.getNumber());
    }
    startList(name, TYPE, values.length).append(items);
  }

  public void set(String name, String value) {
    Words item = new Words().add(value);
    start(name, STRING).append(item);
  }

  public void set(String name, byte[] value) {
    Words item = new Words().add(value);
    start(name, STRING).append(item);
  }

  public void set(String name, String[] values) {
    Words items = new Words();
    for (String value : values) {
      items.add(value);
    }
    startList(name, STRING, values.length).append(items);
  }

  public void set(String name, Shape value) {
    Words item = encode(value);
    start(name, SHAPE).append(item);
  }

  public void set(String name, Shape[] values) {
    Words items = new Words();
    for (Shape value : values) {
      items.append(encode(value));
    }
    startList(name, SHAPE, values.length).append(items);
  }

  public void set(String name, Tensor value) {
    long copy = copy(value);
    start(name, TENSOR).add(copy);
  }

  public void set(String name, Tensor[] values) {
    Words items = new Words();
    for (Tensor value : values) {
      items.add(copy(value));
    }
    startList(name, TENSOR, values.length).append(items);
  }

  public void set(String name, AttrValue value) {
    byte[] bytes = value.toByteArray();
    start(name, PROTO).add(bytes);
  }

  /**
   * Says that the inputs from {@code first} on form one list, which decides its length or types.
   */
  public void noteInputList(int first, int length) {
    words.add(INPUT_LIST).add(first).add(length);
  }

  public void appendTo(Words request) {
    request.append(words);
  }

  @Override
  public void close() {
    if (copies != null) {
      copies.forEach(Claim::close);
    }
  }

  private Words start(String name, int kind) {
    long position = type.attributePosition(name) + 1L;
    words.add(position << 8 | kind);
    return position == 0 ? words.add(name) : words;
  }

  private Words startList(String name, int kind, int length) {
    return start(name, LIST | kind).add(length);
  }

  private static Words encode(Shape shape) {
    Words item = new Words().add(shape.numDimensions());
    for (int axis = 0; axis < shape.numDimensions(); axis++) {
      item.add(shape.get(axis));
    }
    return item;
  }

  /** The caller may change or close its tensor before the operation is built. */
  private long copy(Tensor tensor) {
    TensorMemory memory = TensorMemory.of(tensor);
    try {
      long handle = Native.tensorCopy(0, memory.handle());
      Claim copy = Claim.open(this, Claim.Kind.ATTRIBUTE, handle, 0);
      if (copies == null) {
        copies = new ArrayList<>();
      }
      copies.add(copy);
      return copy.handle();
    } finally {
      Reference.reachabilityFence(memory);
    }
  }
}
