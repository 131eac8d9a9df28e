package io.tare.memory;

/**
 * Which objects have their creating line recorded, for leak warnings and reports. The property
 * {@code tare.memory.tracing} sets it at the start, and {@link NativeMemory#setTracing} later.
 */
public enum Tracing {
  /** None. Leaks are still freed and counted. */
  OFF,

  /**
   * Every graph, session, model and large tensor, and a sample of the rest. A kind of object that
   * has leaked is traced in full until its line is found. This is the default.
   */
  SAMPLED,

  /** Every object, at some microseconds each. */
  ALL
}
