package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.TString;
import io.tare.types.family.TNumber;
import io.tare.types.family.TType;

/** A tensor of ones, which for booleans are true. */
public final class Ones<T extends TType> extends Filled<T> {
  private Ones(Scope parts, Operand<? extends TNumber> dims, Operand<T> one) {
    super(parts, dims, one);
  }

  /**
   * Adds the op to a scope.
   *
   * @param dims a vector of the tensor's sizes
   * @throws IllegalArgumentException if {@code type} is {@code TString}
   */
  public static <T extends TType> Ones<T> create(
      Scope scope, Operand<? extends TNumber> dims, Class<T> type) {
    if (type == TString.class) {
      throw new IllegalArgumentException("there is no string that stands for one; use fill");
    }
    Scope parts = scope.withSubScope("Ones");
    return new Ones<>(parts, dims, number(parts, "One", 1, type));
  }
}
