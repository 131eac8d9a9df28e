package io.tare.op.core;

import io.tare.Operand;
import io.tare.Operation;
import io.tare.Output;
import io.tare.op.Op;
import io.tare.op.Scope;
import io.tare.op.dtypes.Cast;
import io.tare.types.family.TNumber;
import io.tare.types.family.TType;

/** A tensor whose elements all have one value. */
abstract class Filled<T extends TType> implements Op, Operand<T> {
  private final Fill<T> fill;

  Filled(Scope parts, Operand<? extends TNumber> dims, Operand<T> value) {
    this.fill = Fill.create(parts, dims, value);
  }

  /** A scalar of any type but strings, as a node of that name. */
  static <T extends TType> Operand<T> number(Scope parts, String name, int value, Class<T> type) {
    return Cast.create(parts.withName(name), Constant.scalarOf(parts, value), type);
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
