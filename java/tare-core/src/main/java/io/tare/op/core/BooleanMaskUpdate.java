package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.types.TBool;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.family.TType;
import org.jspecify.annotations.Nullable;

/** Replaces the slices of a tensor where a mask is true, behind {@code tf.booleanMaskUpdate}. */
public final class BooleanMaskUpdate {
  /** The optional arguments of {@link BooleanMaskUpdate#create}. */
  public static final class Options {
    private @Nullable Integer axis;
    private @Nullable Boolean broadcast;

    private Options() {}

    /** Sets the first dimension that the mask covers; by default 0. */
    public Options axis(Integer axis) {
      this.axis = axis;
      return this;
    }

    /** Sets whether the updates are broadcast to the shape that is needed; by default they are. */
    public Options broadcast(Boolean broadcast) {
      this.broadcast = broadcast;
      return this;
    }
  }

  private BooleanMaskUpdate() {}

  /**
   * Adds the ops to a scope. The result is a changed copy of {@code tensor}.
   *
   * @param updates one slice for each true element, in row-major order, once the mask has been
   *     repeated over the dimensions before its axis
   * @throws IllegalArgumentException if the mask's rank is 0 or unknown, or its shape doesn't fit
   */
  public static <T extends TType> Operand<T> create(
      Scope scope, Operand<T> tensor, Operand<TBool> mask, Operand<T> updates, Options... options) {
    int axis = 0;
    boolean broadcast = true;
    for (Options option : options == null ? new Options[0] : options) {
      axis = option.axis == null ? axis : option.axis;
      broadcast = option.broadcast == null ? broadcast : option.broadcast;
    }
    Scope parts = scope.withNameAsSubScope("BooleanMaskUpdate");
    MaskSpan span = MaskSpan.of(parts, tensor, mask, axis);
    Operand<TBool> repeated = BroadcastTo.create(parts, mask, span.leading(span.covered()));
    Operand<TInt64> chosen = Where.create(parts, repeated);
    Operand<T> slices = updates;
    if (broadcast) {
      Operand<TInt32> count = Shapes.head(parts, Shape.create(parts, chosen));
      slices = BroadcastTo.create(parts, updates, span.trailing(count));
    }
    return TensorScatterNdUpdate.create(parts, tensor, chosen, slices);
  }

  /** Like {@link Options#axis}. */
  public static Options axis(Integer axis) {
    return new Options().axis(axis);
  }

  /** Like {@link Options#broadcast}. */
  public static Options broadcast(Boolean broadcast) {
    return new Options().broadcast(broadcast);
  }
}
