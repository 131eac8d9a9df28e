package io.tare;

import io.tare.internal.OpType;

/** Facts about the engine. */
public final class TensorFlow {
  private TensorFlow() {}

  /** Returns the release of TensorFlow whose behaviour Tare follows. */
  public static String version() {
    return "2.18.0";
  }

  /** Returns whether ops of that type have effects, or results that their inputs don't decide. */
  public static boolean isOpStateful(String type) {
    return OpType.named(type).isStateful();
  }
}
