package io.tare;

import io.tare.op.Op;
import io.tare.types.family.TType;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.Shaped;

/** Anything that can be an op's input: an {@link Output}, or an op that has just one. */
public interface Operand<T extends TType> extends Op, Shaped {
  /** Returns the output that this stands for. */
  Output<T> asOutput();

  /**
   * Returns the value of an eager operand. It belongs to the eager session, and closing it does
   * nothing.
   *
   * @throws IllegalStateException if this is part of a graph, or its session is closed
   */
  default T asTensor() {
    return asOutput().asTensor();
  }

  /** Returns the tensor type of the value. */
  default Class<T> type() {
    return asOutput().type();
  }

  /** Returns the shape of the value, which in a graph may be partly or wholly unknown. */
  @Override
  default Shape shape() {
    return asOutput().shape();
  }
}
