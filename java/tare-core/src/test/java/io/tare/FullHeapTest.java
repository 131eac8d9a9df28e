package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.memory.NativeMemory;
import java.io.File;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Wherever Tare finds the Java heap full, no native memory is lost, and the next call works. */
final class FullHeapTest {
  @Test
  void failingEachAllocationInTurnLosesNothing(@TempDir Path copies, @TempDir Path scratch)
      throws Exception {
    for (Class<?> type : Specimens.classesOfTheLibrary()) {
      for (Class<?> member : type.getNestMembers()) {
        HeapFaults.writeCopy(member, copies);
      }
    }
    String classPath = copies + File.pathSeparator + System.getProperty("java.class.path");
    ChildJvm.run(
        FullHeapTest.class,
        "failEachAllocation",
        "-cp",
        classPath,
        "-Dscratch=" + scratch,
        "-Dtare.memory.tracing=all",
        "-XX:+UseSerialGC");
  }

  static void failEachAllocation() {
    for (Workload workload : Workload.values()) {
      // The first pass fails nothing, and fills the caches that would change the count.
      int allocations = -1;
      while (failsAt(allocations, workload) || allocations < 0) {
        allocations++;
      }
      assertTrue(allocations > 10, workload + " made only " + allocations + " allocations");
    }
  }

  /** Returns false if the workload makes fewer allocations, and so has run to its end. */
  private static boolean failsAt(int allocation, Workload workload) {
    HeapFaults.failAfter(allocation);
    try {
      workload.run();
    } catch (OutOfMemoryError | RuntimeException e) {
      assertNotNull(HeapFaults.stop(), e::toString);
    }
    OutOfMemoryError fault = HeapFaults.stop();
    if (fault == null) {
      return false;
    }
    String context = "a full heap at " + Arrays.toString(fault.getStackTrace());
    Workload.assertNothingIsHeld(context);
    // An empty session or scope holds no byte, and shows only as an owner.
    Garbage.trimUntil(() -> NativeMemory.report().process().children().isEmpty());
    assertEquals(List.of(), NativeMemory.report().process().children(), context);
    return true;
  }
}
