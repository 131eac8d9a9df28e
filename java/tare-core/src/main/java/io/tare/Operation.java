package io.tare;

import io.tare.types.family.TType;

/** A node of a {@link Graph}, or a computation that an {@link EagerSession} has run. */
public interface Operation {
  /** Returns its full name. */
  String name();

  /** Returns the name of its op, such as {@code MatMul}. */
  String type();

  /** Returns the graph or eager session that it belongs to. */
  ExecutionEnvironment env();

  /** Returns how many tensors it produces. */
  int numOutputs();

  /**
   * Returns how many tensors make up the op's output of that name.
   *
   * @throws IllegalArgumentException if the op has no such output
   */
  int outputListLength(String name);

  /** Returns {@code length} outputs, starting at {@code idx}. */
  Output<?>[] outputList(int idx, int length);

  /**
   * Returns one output. {@code T} is not checked; {@link Output#expect} does that.
   *
   * @throws IndexOutOfBoundsException if there is no such output
   */
  <T extends TType> Output<T> output(int idx);

  /**
   * Returns how many tensors make up the op's input of that name.
   *
   * @throws IllegalArgumentException if the op has no such input
   */
  int inputListLength(String name);
}
