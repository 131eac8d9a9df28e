package io.tare.op;

import io.tare.Operation;
import org.jspecify.annotations.Nullable;

/** A typed view of a single operation. Two views are equal when their operations are. */
public abstract class RawOp implements Op {
  protected final Operation operation;

  /**
   * Wraps an operation.
   *
   * @throws IllegalArgumentException if its type is not {@code requiredType}
   */
  protected RawOp(Operation operation, String requiredType) {
    if (!requiredType.equals(operation.type())) {
      throw new IllegalArgumentException(
          "expected an operation of type %s, but '%s' has type %s"
              .formatted(requiredType, operation.name(), operation.type()));
    }
    this.operation = operation;
  }

  @Override
  public Operation op() {
    return operation;
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    return other instanceof RawOp op && operation.equals(op.operation);
  }

  @Override
  public final int hashCode() {
    return operation.hashCode();
  }

  @Override
  public final String toString() {
    return "<" + operation.type() + " '" + operation.name() + "'>";
  }
}
