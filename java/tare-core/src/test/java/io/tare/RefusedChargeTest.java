package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.internal.RefusedCharges;
import io.tare.memory.NativeMemory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A refusal of any charge is an exception, loses nothing, and leaves the next call working. */
final class RefusedChargeTest {
  @TempDir Path scratch;

  @Test
  void programsSurviveTheRefusalOfChargesSpreadThroughThem() throws Exception {
    refuseInChild(20);
  }

  @Test
  @Tag("slow")
  void programsSurviveTheRefusalOfManyMoreCharges() throws Exception {
    // The engine's own tests take every one of a load's or a save's thousands.
    refuseInChild(500);
  }

  private void refuseInChild(int samples) throws Exception {
    List<String> flags = List.of("-Xcheck:jni", "-Dscratch=" + scratch, "-Dsamples=" + samples);
    String output = ChildJvm.runWithin(Duration.ofMinutes(30), getClass(), "refuse", flags);
    assertFalse(output.contains("WARNING in native method"), output);
    System.out.print(output);
  }

  static void refuse() {
    for (Workload workload : Workload.values()) {
      workload.run();
      RefusedCharges.start(0, 0);
      workload.run();
      int charges = RefusedCharges.stop();
      int refusals = 0;
      for (int nth = 0; nth < charges; nth += 1 + charges / Integer.getInteger("samples")) {
        // One refusal tries the code that does without; all from there on, the cleaning up.
        for (int end : new int[] {nth + 1, Integer.MAX_VALUE}) {
          refusals += isRefused(workload, nth, end) ? 1 : 0;
          // Nothing may be left to the cleaner.
          assertEquals(0, NativeMemory.stats().liveBytes(), workload + " at charge " + nth);
          assertEquals(0, NativeMemory.stats().liveTensors(), workload + " at charge " + nth);
        }
        workload.run();
      }
      assertTrue(refusals > 0, workload + " was never refused");
      System.out.println(workload + ": " + charges + " charges, " + refusals + " refusals");
    }
  }

  private static boolean isRefused(Workload workload, int first, int end) {
    RefusedCharges.start(first, end);
    try {
      workload.run();
      return false;
    } catch (RuntimeException e) {
      Stream<Throwable> causes = Stream.iterate(e, Objects::nonNull, Throwable::getCause);
      if (causes.noneMatch(TFResourceExhaustedException.class::isInstance)) {
        throw new AssertionError(workload + " at charge " + first, e);
      }
      return true;
    } finally {
      RefusedCharges.stop();
    }
  }
}
