package io.tare.op;

import io.tare.ExecutionEnvironment;
import io.tare.Operation;

/** A step of a computation: one operation, or several that end in one. */
public interface Op {
  /** The operation to run, or to depend on, for this step to have happened. */
  Operation op();

  /** The graph or eager session that the step belongs to. */
  default ExecutionEnvironment env() {
    return op().env();
  }
}
