package io.tare;

import io.tare.internal.TensorType;
import io.tare.proto.DataType;
import io.tare.types.family.TType;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/** One of the tensors that an {@link Operation} produces. */
public final class Output<T extends TType> implements Operand<T> {
  private final AbstractOperation operation;
  private final int index;

  Output(AbstractOperation operation, int index) {
    this.operation = operation;
    this.index = index;
  }

  /** Returns its position among the operation's outputs. */
  public int index() {
    return index;
  }

  /** Returns its name, as {@code operation:index}. */
  public String name() {
    return operation.name() + ":" + index;
  }

  /** Returns the type of its elements. */
  public DataType dataType() {
    return operation.valueType(index).dataType();
  }

  /** Returns whether its graph or eager session has been closed. */
  public boolean isClosed() {
    return operation.isClosed();
  }

  /**
   * Returns this output as one of the given type.
   *
   * @throws IllegalArgumentException if it has another type
   */
  @SuppressWarnings("unchecked") // Checked against the data type.
  public <U extends TType> Output<U> expect(Class<U> type) {
    if (!type.equals(type())) {
      throw new IllegalArgumentException(
          "'%s' is a %s, not a %s".formatted(name(), type().getSimpleName(), type.getSimpleName()));
    }
    return (Output<U>) this;
  }

  @Override
  @SuppressWarnings("unchecked") // T is the caller's claim about the data type.
  public Class<T> type() {
    return (Class<T>) TensorType.of(dataType()).type();
  }

  @Override
  @SuppressWarnings("unchecked") // T is the caller's claim about the data type.
  public T asTensor() {
    Tensor tensor = operation.tensor(index);
    if (tensor instanceof RawTensor) {
      throw TensorType.missing(tensor.dataType());
    }
    return (T) tensor;
  }

  @Override
  public Shape shape() {
    return operation.valueType(index).shape();
  }

  @Override
  public Operation op() {
    return operation;
  }

  @Override
  public Output<T> asOutput() {
    return this;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Output<?> that
        && index == that.index
        && operation.equals(that.operation);
  }

  @Override
  public int hashCode() {
    return 31 * operation.hashCode() + index;
  }

  @Override
  public String toString() {
    String details = isClosed() ? "closed" : "shape=" + shape() + " dtype=" + dataType();
    return "<" + operation.type() + " '" + name() + "' " + details + ">";
  }
}
