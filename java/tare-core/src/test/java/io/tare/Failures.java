package io.tare;

import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import org.junit.jupiter.api.function.Executable;

/** Assertions about what is thrown and what it says. */
final class Failures {
  private Failures() {}

  static void assertFails(Class<? extends Throwable> type, Executable action, String... phrases) {
    assertMentions(assertThrows(type, action).getMessage(), phrases);
  }

  static void assertClosed(Executable action) {
    assertFails(IllegalStateException.class, action, "has been closed");
  }

  static void assertNear(long expected, long actual, long slack) {
    assertTrue(
        Math.abs(actual - expected) <= slack,
        () -> actual + " is not within " + slack + " of " + expected);
  }

  static void assertMentions(String text, String... phrases) {
    for (String phrase : phrases) {
      assertTrue(text.contains(phrase), () -> "no '" + phrase + "' in: " + text);
    }
  }
}
