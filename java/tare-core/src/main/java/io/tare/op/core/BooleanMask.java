package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.TBool;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.family.TType;
import org.jspecify.annotations.Nullable;

/** Keeps the slices of a tensor where a mask is true, behind {@code tf.booleanMask}. */
public final class BooleanMask {
  /** The optional arguments of {@link BooleanMask#create}. */
  public static final class Options {
    private @Nullable Integer axis;

    private Options() {}

    /** Sets the first dimension that the mask covers; by default 0. */
    public Options axis(Integer axis) {
      this.axis = axis;
      return this;
    }
  }

  private BooleanMask() {}

  /**
   * Adds the ops to a scope. In the result, the dimensions that the mask covers are merged into
   * one, with an entry for each true element.
   *
   * @throws IllegalArgumentException if the mask's rank is 0 or unknown, or its shape doesn't fit
   */
  public static <T extends TType> Operand<T> create(
      Scope scope, Operand<T> tensor, Operand<TBool> mask, Options... options) {
    int axis = 0;
    for (Options option : options == null ? new Options[0] : options) {
      axis = option.axis == null ? axis : option.axis;
    }
    Scope parts = scope.withNameAsSubScope("BooleanMask");
    MaskSpan span = MaskSpan.of(parts, tensor, mask, axis);
    Operand<TInt32> merged =
        Prod.create(parts, span.covered(), Constant.scalarOf(parts, 0), Prod.keepDims(true));
    Operand<T> rows = Reshape.create(parts, tensor, span.leading(span.trailing(merged)));
    Operand<TInt32> vector = Constant.arrayOf(parts, -1);
    Operand<TInt64> chosen = Where.create(parts, Reshape.create(parts, mask, merged));
    return Gather.create(
        parts, rows, Reshape.create(parts, chosen, vector), Constant.scalarOf(parts, span.start()));
  }

  /** Like {@link Options#axis}. */
  public static Options axis(Integer axis) {
    return new Options().axis(axis);
  }

  /** Like {@link Options#axis}. */
  public static Options axis(int axis) {
    return new Options().axis(axis);
  }
}
