package io.tare.internal;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Counts the objects that were never closed, and warns of each kind at most once a minute. */
public final class Leaks {
  private static final long QUIET_NANOS = MINUTES.toNanos(1);

  private static final class Tally {
    long count;
    long bytes;
    long nextWarning = System.nanoTime();
  }

  private static final Map<Claim.Kind, Tally> UNREPORTED = new EnumMap<>(Claim.Kind.class);
  private static long total;

  private Leaks() {}

  public static synchronized long count() {
    return total;
  }

  static synchronized void record(Claim orphan) {
    Tally tally = UNREPORTED.computeIfAbsent(orphan.kind, kind -> new Tally());
    tally.count++;
    tally.bytes += orphan.bytes;
    total++;
  }

  /** Runs the application's logger, so the caller holds no lock. */
  static void warn() {
    for (String warning : dueWarnings()) {
      try {
        System.getLogger("io.tare.memory").log(System.Logger.Level.WARNING, warning);
      } catch (RuntimeException e) {
        // A broken logger must not stop the freeing, or fail someone's allocation.
      }
    }
  }

  private static synchronized List<String> dueWarnings() {
    List<String> warnings = new ArrayList<>();
    long now = System.nanoTime();
    for (Map.Entry<Claim.Kind, Tally> entry : UNREPORTED.entrySet()) {
      Tally tally = entry.getValue();
      if (tally.count > 0 && now - tally.nextWarning >= 0) {
        warnings.add(
            "Tare freed %d %s%s%s that had been dropped without close(). Use try-with-resources:"
                    .formatted(
                        tally.count,
                        entry.getKey().noun,
                        tally.count == 1 ? "" : "s",
                        tally.bytes == 0 ? "" : " (" + tally.bytes + " bytes)")
                + " until a garbage collection, such memory counts against tare.memory.limit.");
        tally.count = 0;
        tally.bytes = 0;
        tally.nextWarning = now + QUIET_NANOS;
      }
    }
    return warnings;
  }
}
