package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.NativeMemory;
import io.tare.types.TUint8;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

/**
 * A class whose initializer overflows the stack is lost for good. Some of Tare's work first happens
 * long after a program's first call, and must lose no class if that finds the stack nearly full.
 */
final class LateStartTest {
  private static final int MIB = 1 << 20;

  @Test
  void theChangeToWalkingStacksLosesNoClass() throws Exception {
    inChild("traceOftenAtTheEndOfTheStack");
  }

  static void traceOftenAtTheEndOfTheStack() throws Exception {
    Runnable often =
        () -> {
          for (int i = 0; i < 300; i++) {
            try {
              new Graph().close();
            } catch (StackOverflowError expected) {
              // The try has counted, if there was room to trace it.
            }
          }
          new Graph().close();
        };
    new Graph().close();
    StackEnd.tryUntilItWorks(often);
    often.run();
    assertTrue(StackWalker.getInstance().walk(frames -> frames.limit(1).count()) > 0);
  }

  @Test
  void theFirstRefusalLosesNoClass() throws Exception {
    inChild("beRefusedAtTheEndOfTheStack");
  }

  static void beRefusedAtTheEndOfTheStack() throws Exception {
    try (TUint8 held = tensorOf(10 * MIB)) {
      StackEnd.tryUntilItWorks(
          () -> {
            try {
              tensorOf(10 * MIB).close();
            } catch (TFResourceExhaustedException expected) {
              // There was room to be refused.
            }
          });
      assertFails(TFResourceExhaustedException.class, () -> tensorOf(held.size()), "Still open");
    }
  }

  @Test
  void theFirstWarningIsGivenAndLosesNoClass() throws Exception {
    assertMentions(
        inChild("leakAtTheEndOfTheStack"), "(10.0 MiB) dropped without close()", "still logs");
  }

  static void leakAtTheEndOfTheStack() throws Exception {
    tensorOf(10 * MIB);
    StackEnd.tryUntilItWorks(() -> tensorOf(10 * MIB).close());
    NativeMemory.trim();
    assertEquals(0, NativeMemory.stats().liveBytes());
    Logger.getGlobal().warning("the program still logs");
  }

  private static TUint8 tensorOf(long bytes) {
    return TUint8.tensorOf(Shape.of(bytes));
  }

  /** Interpreted frames are the largest, and JMX would load some of the same classes elsewhere. */
  private static String inChild(String scenario) throws Exception {
    return ChildJvm.run(
        LateStartTest.class, scenario, "-Xint", "-Dtare.memory.limit=16m", "-Dtare.jmx=false");
  }
}
