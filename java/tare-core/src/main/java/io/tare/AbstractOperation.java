package io.tare;

import io.tare.proto.DataType;
import io.tare.types.family.TType;
import org.tensorflow.ndarray.Shape;

/** What an {@link Output} needs from its operation, in either environment. */
abstract class AbstractOperation implements Operation {
  @Override
  public Output<?>[] outputList(int idx, int length) {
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
          "node '%s' (%s) has no output %d; it has %d"
              .formatted(name(), type(), idx, numOutputs()));
    }
    return new Output<>(this, idx);
  }

  @Override
  public String toString() {
    return "<" + type() + " '" + name() + "'>";
  }

  boolean mayHaveOutput(int index) {
    return index < numOutputs();
  }

  abstract DataType dataType(int output);

  abstract Shape shape(int output);

  abstract Tensor tensor(int output);

  abstract boolean isClosed();
}
