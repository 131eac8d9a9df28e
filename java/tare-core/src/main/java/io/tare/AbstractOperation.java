package io.tare;

import io.tare.internal.ValueType;
import io.tare.types.family.TType;

/** What a graph's and an eager session's operations have in common, and an {@link Output} needs. */
abstract class AbstractOperation implements Operation {
  private final String type;
  private final String name;

  AbstractOperation(String type, String name) {
    this.type = type;
    this.name = name;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public String type() {
    return type;
  }

  @Override
  public Output<?>[] outputList(int idx, int length) {
    if (length < 0) {
      throw new IndexOutOfBoundsException("a list of outputs can't have the length " + length);
    }
    if (length > 0) {
      // The last is checked before an absurd length can size the array.
      output((int) Math.min((long) idx + length - 1, Integer.MAX_VALUE));
    }
    Output<?>[] outputs = new Output<?>[length];
    for (int i = 0; i < length; i++) {
      outputs[i] = output(idx + i);
    }
    return outputs;
  }

  @Override
  public <T extends TType> Output<T> output(int idx) {
    if (idx < 0 || !mayHaveOutput(idx)) {
      throw new IndexOutOfBoundsException(
          "node '%s' (%s) has no output %d; it has %d".formatted(name, type, idx, numOutputs()));
    }
    return new Output<>(this, idx);
  }

  @Override
  public String toString() {
    return "<" + type + " '" + name + "'>";
  }

  boolean mayHaveOutput(int index) {
    return index < numOutputs();
  }

  abstract ValueType valueType(int output);

  abstract Tensor tensor(int output);

  abstract boolean isClosed();
}
