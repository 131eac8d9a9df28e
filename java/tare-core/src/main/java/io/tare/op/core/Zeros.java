package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.TString;
import io.tare.types.family.TNumber;
import io.tare.types.family.TType;

/** A tensor of zeros, which for strings are empty and for booleans false. */
public final class Zeros<T extends TType> extends Filled<T> {
  private Zeros(Scope parts, Operand<? extends TNumber> dims, Operand<T> zero) {
    super(parts, dims, zero);
  }

  /**
   * Adds the op to a scope.
   *
   * @param dims a vector of the tensor's sizes
   */
  public static <T extends TType> Zeros<T> create(
      Scope scope, Operand<? extends TNumber> dims, Class<T> type) {
    Scope parts = scope.withSubScope("Zeros");
    @SuppressWarnings("unchecked") // T is TString in the first branch.
    Operand<T> zero =
        type == TString.class
            ? (Operand<T>) Constant.scalarOf(parts.withName("Zero"), "")
            : number(parts, "Zero", 0, type);
    return new Zeros<>(parts, dims, zero);
  }
}
