package io.tare.internal;

/** The logger {@code io.tare.memory}. It runs the application's code, so callers hold no lock. */
final class Log {
  private Log() {}

  static void warn(String message) {
    try {
      System.getLogger("io.tare.memory").log(System.Logger.Level.WARNING, message);
    } catch (RuntimeException e) {
      // A broken logger must not stop the freeing, or fail someone's allocation.
    }
  }
}
