package io.tare.internal;

/** Lets tests in other packages refuse charges. */
public final class RefusedCharges {
  private RefusedCharges() {}

  public static void start(int first, int end) {
    NativeLibrary.require();
    Native.refuseCharges(first, end);
  }

  /** Says how many charges were made meanwhile. */
  public static int stop() {
    return Native.stopRefusing();
  }
}
