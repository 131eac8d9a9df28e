package io.tare.internal;

/** The limits that a program gives to a model, a session, a scope or a run. */
public final class Limits {
  /** What the native library takes for no limit. */
  public static final long NONE = -1;

  private Limits() {}

  /** Returns the limit, or throws if it can't be one. */
  public static long check(long bytes) {
    if (bytes <= 0) {
      throw new IllegalArgumentException(
          "a memory limit is a positive number of bytes, but this one is " + bytes);
    }
    return bytes == Long.MAX_VALUE ? NONE : bytes;
  }
}
