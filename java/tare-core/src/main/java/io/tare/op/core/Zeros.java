package io.tare.op.core;

import io.tare.Operand;
import io.tare.Operation;
import io.tare.Output;
import io.tare.op.Op;
import io.tare.op.Scope;
import io.tare.op.dtypes.Cast;
import io.tare.types.TString;
import io.tare.types.family.TNumber;
import io.tare.types.family.TType;

/** A tensor of zeros, which for strings are empty and for booleans false. */
public final class Zeros<T extends TType> implements Op, Operand<T> {
  private final Fill<T> fill;

  private Zeros(Fill<T> fill) {
    this.fill = fill;
  }

  /**
   * Adds the op to a scope.
   *
   * @param dims a vector of the tensor's sizes
   */
  public static <T extends TType> Zeros<T> create(
      Scope scope, Operand<? extends TNumber> dims, Class<T> type) {
    Scope parts = scope.withSubScope("Zeros");
    Scope named = parts.withName("Zero");
    @SuppressWarnings("unchecked") // T is TString in the first branch.
    Operand<T> zero =
        type == TString.class
            ? (Operand<T>) Constant.scalarOf(named, "")
            : Cast.create(named, Constant.scalarOf(parts, 0), type);
    return new Zeros<>(Fill.create(parts, dims, zero));
  }

  @Override
  public Operation op() {
    return fill.op();
  }

  @Override
  public Output<T> asOutput() {
    return fill.asOutput();
  }
}
