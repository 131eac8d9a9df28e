package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.family.TType;

/** What is behind {@code tf.variable(init)}, under TensorFlow Java's name for it. */
public final class Helpers {
  private Helpers() {}

  /** A variable that each session sets to {@code init} before its first run. */
  public static <T extends TType> Variable<T> createVariableWithInit(
      Scope scope, Operand<T> init, Variable.Options... options) {
    Scope initializers = scope.withInitScope();
    Variable<T> variable = Variable.create(initializers, init.shape(), init.type(), options);
    Assign.create(initializers, variable, init);
    return variable;
  }
}
