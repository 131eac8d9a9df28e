package io.tare;

import io.tare.op.Op;
import io.tare.op.Scope;

/** Where operations are created: a {@link Graph} or an {@link EagerSession}. */
public interface ExecutionEnvironment {
  /** The kinds of environment. */
  enum Types {
    GRAPH,
    EAGER
  }

  /**
   * Starts an operation.
   *
   * @param type the name of the op, such as {@code MatMul}
   * @param name the operation's full name, which in a graph must be new
   * @param scope supplies the device and the control inputs
   * @throws RuntimeException if Tare has no such op
   */
  OperationBuilder opBuilder(String type, String name, Scope scope);

  /**
   * Makes a function, and those that it calls, known here by name. Calling a function or setting an
   * attribute to it needs no such step.
   */
  void attachFunction(ConcreteFunction function);

  /** Returns whether ops of this type make sense here. */
  default boolean isOpEnabled(String opType) {
    return true;
  }

  /** Like {@link #checkInput(Operation)}. */
  default void checkInput(Op input) {
    checkInput(input.op());
  }

  /**
   * Checks that operations here can take their inputs from {@code input}.
   *
   * @throws IllegalArgumentException if they can't
   */
  void checkInput(Operation input);

  /** Returns the kind of this environment. */
  Types environmentType();

  /** Returns whether operations run as soon as they are built. */
  default boolean isEager() {
    return environmentType() == Types.EAGER;
  }

  /** Returns whether operations are nodes, which a {@link Session} runs later. */
  default boolean isGraph() {
    return environmentType() == Types.GRAPH;
  }

  /** Returns the scope from which all others here derive, so that their names never clash. */
  Scope baseScope();

  /** Returns whether a session runs {@code op} once before its first run. */
  boolean isInitializer(Operation op);
}
