package io.tare.op.core;

import io.tare.ConcreteFunction;
import io.tare.Operand;
import io.tare.op.Scope;
import java.util.Map;

/** Calls of a {@link ConcreteFunction}, behind {@code tf.call}. */
public final class Function {
  private Function() {}

  /** Calls a function. Arguments and results go by the names in its signature. */
  public static Map<String, Operand<?>> call(
      Scope scope, ConcreteFunction function, Map<String, Operand<?>> arguments) {
    return function.call(scope, arguments);
  }

  /** Calls a function that has one input and one output. */
  public static Operand<?> call(Scope scope, ConcreteFunction function, Operand<?> argument) {
    return function.call(scope, argument);
  }
}
