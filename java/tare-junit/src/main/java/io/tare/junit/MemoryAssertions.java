package io.tare.junit;

import io.tare.internal.Claim;
import io.tare.internal.Growth;
import io.tare.internal.Wording;
import io.tare.memory.NativeMemory;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.function.Executable;

/**
 * Assertions about what a block does with native memory. They work with or without {@link
 * DetectLeaks}, and beside parallel tests. A block's exception passes through as it is.
 */
public final class MemoryAssertions {
  private MemoryAssertions() {}

  /**
   * Asserts that the block closes all that it opens, on its thread, on the threads that it starts
   * and in the tasks that it wraps, and that it makes no open graph keep growing.
   */
  public static void assertNoLeaks(Executable block) {
    Watch watch = Watches.ALL.begin(Watch.Span.BLOCK, Watch.current());
    try (Watch.Shift shift = watch.enter()) {
      run(block);
    } finally {
      Watches.ALL.end(watch);
    }
    watch.own.requireClean("the block");
  }

  /**
   * Asserts that the block holds less than {@code bytes} at all times, as {@link
   * NativeMemory#peakDuring} counts.
   */
  public static void assertPeakBelow(long bytes, Executable block) {
    long peak = NativeMemory.peakDuring(() -> run(block));
    if (peak >= bytes) {
      throw new AssertionError(
          "the block peaked at %s (%,d bytes), but must stay below %s"
              .formatted(Wording.size(peak), peak, Wording.size(bytes)));
    }
  }

  /**
   * Runs the block {@code rounds} times, and asserts that the second half of them adds no open
   * object, no node to a graph, and, unless other tests ran meanwhile, no live byte. So the first
   * half may make plans and fill caches. What is still open at the end is the test's to close.
   *
   * @param rounds at least 10
   */
  public static void assertStaysFlat(int rounds, Executable block) {
    if (rounds < 2 * Growth.SPURTS_TO_REPORT) {
      throw new IllegalArgumentException("a trend needs at least 10 rounds, not " + rounds);
    }
    Watch outer = Watch.current();
    Watch watch = Watches.ALL.begin(Watch.Span.BLOCK, outer);
    List<String> faults;
    try (Watch.Shift shift = watch.enter()) {
      repeat(rounds - rounds / 2, block);
      watch.own.forgetGrowth();
      Level halfway = Level.of(watch);
      repeat(rounds / 2, block);
      faults = faults(watch, halfway);
    } finally {
      Watches.ALL.end(watch);
    }
    if (!faults.isEmpty()) {
      throw new AssertionError(
          "memory rose in the last %d of %d rounds: %s"
              .formatted(rounds / 2, rounds, String.join("\n", faults)));
    }
    if (outer != null) {
      watch.own.unclosed().forEach(outer.own::opened);
    }
  }

  private record Level(List<Claim> unclosed, long liveBytes) {
    /** Eager values that were dropped count until they are collected. */
    static Level of(Watch watch) {
      if (!watch.hadCompany) {
        NativeMemory.trim();
      }
      return new Level(watch.own.unclosed(), NativeMemory.stats().liveBytes());
    }
  }

  private static List<String> faults(Watch watch, Level halfway) {
    Level end = Level.of(watch);
    List<String> faults = new ArrayList<>();
    if (end.unclosed.size() > halfway.unclosed.size()) {
      faults.add(
          "the unclosed objects went from %d to %d:%s"
              .formatted(
                  halfway.unclosed.size(), end.unclosed.size(), Findings.list(end.unclosed)));
    }
    faults.addAll(watch.own.growingGraphs());
    long rise = end.liveBytes - halfway.liveBytes;
    if (faults.isEmpty() && rise > 0 && !watch.hadCompany) {
      faults.add("the live bytes rose by " + Wording.size(rise) + ".\n" + NativeMemory.report());
    }
    return faults;
  }

  private static void repeat(int times, Executable block) {
    for (int round = 0; round < times; round++) {
      run(block);
    }
  }

  private static void run(Executable block) {
    try {
      block.execute();
    } catch (Throwable e) {
      MemoryAssertions.<RuntimeException>rethrow(e);
    }
  }

  @SuppressWarnings("unchecked") // JUnit reports a checked exception as well as any other.
  private static <T extends Throwable> void rethrow(Throwable e) throws T {
    throw (T) e;
  }
}
