package io.tare;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertAll;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.memory.NativeMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * Mixes every kind of {@link Traffic} on several threads, for {@code soak.minutes}, and compares
 * the process at the end with what it was after a sixth of the time. Both are measured at rest with
 * the models still open, so that closing them hides nothing that they have gathered.
 */
final class Soak {
  /** The JVM keeps its heap's pages and its threads from the start, so only Tare can add any. */
  static final List<String> FLAGS =
      List.of(
          "-Xms128m",
          "-Xmx128m",
          "-XX:+AlwaysPreTouch",
          "-XX:-UseDynamicNumberOfCompilerThreads",
          "-XX:-UseDynamicNumberOfGCThreads",
          "-Dtare.memory.limit=256m");

  private static final int CLIENTS = 6;

  /** A client rests this many times as long as it works, so together they take half a core. */
  private static final int REST_FACTOR = 2 * CLIENTS - 1;

  /** Long enough for idle threads to end, and for free pages to go back by themselves. */
  private static final long SETTLING_SECONDS = 10;

  private static final long RESIDENT_SLACK = 32_000_000;

  private final Traffic traffic;
  private final List<Traffic.Kind> mix = new ArrayList<>();
  private final Map<String, Long> counts = new ConcurrentHashMap<>();

  private record Level(long liveBytes, long residentBytes, long threads, long openFiles) {}

  private Soak(Traffic traffic) {
    this.traffic = traffic;
    traffic.kinds.forEach(kind -> mix.addAll(Collections.nCopies(kind.weight(), kind)));
  }

  static void run() throws IOException, InterruptedException {
    Duration sixth = Duration.ofMinutes(Long.getLong("soak.minutes")).dividedBy(6);
    Path versions = Files.createTempDirectory("tare-soak");
    long start = NativeMemory.stats().liveBytes();
    try (Traffic traffic = new Traffic(versions)) {
      Soak soak = new Soak(traffic);
      Level early = soak.work(sixth, 1);
      Level late = soak.work(sixth.multipliedBy(5), 2);
      assertAll(
          // Which plans are cached varies a little.
          () -> Failures.assertNear(early.liveBytes, late.liveBytes, 256 << 10),
          () -> Failures.assertNear(early.residentBytes, late.residentBytes, RESIDENT_SLACK),
          () -> assertTrue(late.threads <= early.threads, "there are more threads"),
          () -> assertTrue(late.openFiles <= early.openFiles, "more files are open"));
    } finally {
      Models.delete(versions);
    }
    NativeMemory.trim();
    System.out.println("closed: " + NativeMemory.stats());
    assertEquals(start, NativeMemory.stats().liveBytes(), () -> NativeMemory.report().toString());
    assertEquals(0, NativeMemory.stats().liveTensors());
  }

  /** Returns the level at which the process comes to rest afterwards. */
  private Level work(Duration time, int seed) throws IOException, InterruptedException {
    long end = System.nanoTime() + time.toNanos();
    AtomicBoolean hasFailed = new AtomicBoolean();
    counts.clear();
    Clients.run(CLIENTS, client -> request(new Random(100L * seed + client), end, hasFailed));

    Garbage.collectUntil(() -> NativeMemory.stats().reclaimedLeaks() >= traffic.forgottenTensors());
    SECONDS.sleep(SETTLING_SECONDS);
    Level level =
        new Level(
            NativeMemory.stats().liveBytes(),
            NativeMemory.report().resident().orElseThrow().totalBytes(),
            entries("/proc/self/task"),
            entries("/proc/self/fd"));
    System.out.printf("after %d s of %s: %s%n", time.toSeconds(), new TreeMap<>(counts), level);
    traffic.kinds.forEach(kind -> assertTrue(counts.containsKey(kind.name()), "no " + kind.name()));
    assertEquals(traffic.forgottenTensors(), NativeMemory.stats().reclaimedLeaks());
    return level;
  }

  private void request(Random random, long end, AtomicBoolean hasFailed) {
    for (long start; (start = System.nanoTime()) - end < 0 && !hasFailed.get(); ) {
      Traffic.Kind kind = mix.get(random.nextInt(mix.size()));
      try {
        kind.work().perform(random);
      } catch (IOException | RuntimeException | AssertionError e) {
        hasFailed.set(true);
        throw new AssertionError("one of the " + kind.name() + " failed", e);
      }
      counts.merge(kind.name(), 1L, Long::sum);
      // One slow request, such as the first, must not keep its client away for long.
      LockSupport.parkNanos(Math.min(REST_FACTOR * (System.nanoTime() - start), 200_000_000));
    }
  }

  private static long entries(String folder) throws IOException {
    try (Stream<Path> all = Files.list(Path.of(folder))) {
      return all.count();
    }
  }
}
