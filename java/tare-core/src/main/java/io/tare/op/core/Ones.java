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

/** A tensor of ones, which for booleans are true. */
public final class Ones<T extends TType> implements Op, Operand<T> {
  private final Fill<T> fill;

  private Ones(Fill<T> fill) {
    this.fill = fill;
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
    Operand<T> one = Cast.create(parts.withName("One"), Constant.scalarOf(parts, 1), type);
    return new Ones<>(Fill.create(parts, dims, one));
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
