package io.tare;

import static io.tare.ServedModel.answeringVersion;
import static io.tare.ServedModel.length;
import static io.tare.ServedModel.output;
import static io.tare.ServedModel.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.model.Batching;
import io.tare.model.ManagedModel;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.model.OverloadedException;
import io.tare.types.TFloat32;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What a process that serves holds and runs: under swaps, under overload, and at rest. */
final class ServingLoadTest {
  private static final int MIB = 1 << 20;

  @TempDir Path root;

  @Test
  @EnabledOnOs(OS.LINUX)
  void twoHundredSwapsUnderLoadFailNoCallAndLeaveOneModelAndAFlatResidentSet() throws Exception {
    System.out.print(
        ChildJvm.run(
            ServingLoadTest.class,
            "swapOften",
            "-Dmodel=" + root,
            "-Xms32m",
            "-Xmx32m",
            "-XX:+AlwaysPreTouch",
            "-XX:TieredStopAtLevel=1"));
  }

  static void swapOften() throws IOException {
    Path folder = ServedModel.write(folder(), 0, 2 * MIB, List.of("serving_default"));
    try (ModelRegistry registry = ModelRegistry.builder().budget(6 * MIB).build()) {
      ManagedModel model = registry.register("m", ModelOptions.at(folder));
      long oneModel = NativeMemory.stats().liveBytes();
      AtomicBoolean isDone = new AtomicBoolean();
      AtomicLong calls = new AtomicLong();
      CompletableFuture<Void> clients =
          Clients.start(
              4,
              client -> {
                for (int last = 0; !isDone.get(); calls.incrementAndGet()) {
                  int version = answeringVersion(model);
                  assertTrue(version >= last);
                  last = version;
                  LockSupport.parkNanos(1_000_000);
                }
              });
      long early = 0;
      for (int version = 1; version <= 200; version++) {
        ServedModel.write(folder, version, 2 * MIB, List.of("serving_default"));
        model.reload();
        assertEquals(version, answeringVersion(model));
        early = version == 2 ? processFigure("VmRSS") : early;
      }
      isDone.set(true);
      clients.join();
      long grown = processFigure("VmRSS") - early;
      System.out.printf("%d calls; RSS grew %d KiB from %d KiB%n", calls.get(), grown, early);
      assertEquals(oneModel, NativeMemory.stats().liveBytes());
      // The JVM's compiled code grows a little. Keeping the versions would take 400 MiB.
      assertTrue(grown < 16 * 1024);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"model", "budget", "process"})
  void underTenTimesTheLoadThatALimitAllowsEachCallIsAnsweredOrRefused(String limit)
      throws Exception {
    String process = "-Dtare.memory.limit=" + (limit.equals("process") ? "18m" : "1g");
    System.out.print(
        ChildJvm.run(
            ServingLoadTest.class, "overload", "-Dmodel=" + root, "-Dlimit=" + limit, process));
  }

  /** Four calls fit at once, and there are forty clients. */
  static void overload() throws IOException {
    String limit = System.getProperty("limit");
    ModelOptions options =
        ModelOptions.at(ServedModel.write(folder(), 1, 400, ServedModel.HELD))
            .warmUp(false)
            .memoryLimit(limit.equals("model") ? 18 * MIB : Long.MAX_VALUE)
            .maxConcurrentRuns(40)
            .maxQueuedCalls(16);
    long budget = limit.equals("budget") ? 18 * MIB : Long.MAX_VALUE;
    try (Turnstile turnstile = new Turnstile();
        ModelRegistry registry = ModelRegistry.builder().budget(budget).build()) {
      ManagedModel model = registry.register("m", options);
      long resting = registry.liveBytes();
      AtomicInteger answered = new AtomicInteger();
      AtomicInteger refused = new AtomicInteger();
      CompletableFuture<Void> clients =
          Clients.start(
              40,
              client -> {
                while (answered.get() < 200) {
                  try (TensorScope scope = TensorScope.open()) {
                    assertEquals(MIB, output(model.call("hold", length(MIB)), "y").getFloat());
                    answered.incrementAndGet();
                  } catch (OverloadedException e) {
                    refused.incrementAndGet();
                    LockSupport.parkNanos(10_000_000);
                  }
                }
              });
      waitUntil(() -> refused.get() > 0);
      turnstile.open();
      clients.join();
      System.out.printf("%s: %s answered, %s refused%n", limit, answered, refused);
      assertTrue(registry.peakBytes() <= 18 * MIB);
      // The custom op gets its few bytes of state on its first run.
      Failures.assertNear(resting, registry.liveBytes(), 1024);
      Clients.run(8, client -> assertEquals(1, answeringVersion(model)));
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void fiftyModelsShareTwoComputeThreadsAndNothingRunsWhileTheyAreIdle() throws Exception {
    ChildJvm.run(ServingLoadTest.class, "rest", "-Dmodel=" + root, "-XX:ActiveProcessorCount=2");
  }

  static void rest() throws Exception {
    ModelOptions options =
        ModelOptions.at(ServedModel.write(folder(), 1))
            .timeout(Duration.ofMinutes(1))
            .batching(Batching.of(4, Duration.ofMillis(1)));
    try (ModelRegistry registry = ModelRegistry.builder().build()) {
      for (int number = 0; number < 50; number++) {
        ManagedModel model = registry.register("m" + number, options);
        TensorScope.tidy(() -> model.call("square", length(256, 256)).close());
        answeringVersion(model);
      }
      waitUntil(() -> registryThreads() == 0);
      Map<Path, Long> wakes = computeThreadWakes();
      assertTrue(!wakes.isEmpty() && wakes.size() <= 2, wakes::toString);
      Thread.sleep(300);
      assertEquals(wakes, computeThreadWakes());

      answeringVersion(registry.register("watched", options.watch(Duration.ofMillis(1))));
      assertTrue(registryThreads() > 0);
    }
    assertEquals(0, registryThreads());
  }

  @Test
  void aRunLeavesAVirtualThreadsCarrierFree() throws Exception {
    Optional<Path> jdk = jdkWithVirtualThreads();
    assumeTrue(jdk.isPresent(), "no JDK 21 or later is installed beside this one");
    ChildJvm.runOn(
        jdk.get(),
        ServingLoadTest.class,
        "shareOneCarrier",
        "-Dmodel=" + root,
        "--enable-native-access=ALL-UNNAMED",
        "-Djdk.virtualThreadScheduler.parallelism=1",
        "-Djdk.virtualThreadScheduler.maxPoolSize=1");
  }

  static void shareOneCarrier() throws Exception {
    Method factory = Executors.class.getMethod("newVirtualThreadPerTaskExecutor");
    ExecutorService virtual = (ExecutorService) factory.invoke(null);
    Path folder = ServedModel.write(folder(), 1, 400, ServedModel.HELD);
    try (Turnstile turnstile = new Turnstile();
        ModelRegistry registry = ModelRegistry.builder().build();
        SavedModelBundle plain = SavedModelBundle.load(folder);
        TensorScope scope = TensorScope.open()) {
      ManagedModel model = registry.register("m", ModelOptions.at(folder).warmUp(false));
      List<Callable<Result>> ways =
          List.of(
              () -> model.call("hold", length(3)),
              () -> plain.function("hold").call(length(3)),
              () ->
                  plain
                      .session()
                      .runner()
                      .feed("length", length(3).get("length"))
                      .fetch("hold")
                      .run());
      List<Future<Result>> calls =
          ways.stream().map(way -> virtual.submit(scope.wrap(way))).toList();
      turnstile.awaitArrivals(3);
      turnstile.open();
      for (Future<Result> call : calls) {
        assertEquals(3, ((TFloat32) call.get().get(0)).getFloat());
      }
      Future<Result> bad = virtual.submit(scope.wrap(() -> plain.call(ServedModel.ids(12345))));
      assertInstanceOf(
          TFInvalidArgumentException.class,
          assertThrows(ExecutionException.class, bad::get).getCause());
    }
    assertEquals(0, NativeMemory.stats().liveBytes());
  }

  private static Path folder() {
    return Path.of(System.getProperty("model"));
  }

  static long registryThreads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> thread.getName().matches("tare-(call|timer|loader)"))
        .count();
  }

  private static Map<Path, Long> computeThreadWakes() throws IOException {
    Map<Path, Long> wakes = new HashMap<>();
    try (Stream<Path> threads = Files.list(Path.of("/proc/self/task"))) {
      for (Path thread : threads.toList()) {
        try {
          if (Files.readString(thread.resolve("comm")).startsWith("tare-cpu")) {
            assertTrue(Files.readString(thread.resolve("status")).contains("S (sleeping)"));
            wakes.put(thread, figure(thread, "voluntary_ctxt_switches"));
          }
        } catch (IOException endedMeanwhile) {
          // The JVM's compiler threads come and go.
        }
      }
    }
    return wakes;
  }

  static long processFigure(String name) throws IOException {
    return figure(Path.of("/proc/self"), name);
  }

  private static long figure(Path task, String name) throws IOException {
    return Files.readAllLines(task.resolve("status")).stream()
        .filter(line -> line.startsWith(name))
        .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
        .sum();
  }

  private static Optional<Path> jdkWithVirtualThreads() throws IOException {
    try (Stream<Path> homes = Files.list(Path.of(System.getProperty("java.home")).getParent())) {
      for (Path home : homes.sorted().toList()) {
        Path release = home.resolve("release");
        if (Files.isRegularFile(release)
            && Files.readString(release).matches("(?s).*JAVA_VERSION=\"(2[1-9]|[3-9]\\d).*")) {
          return Optional.of(home);
        }
      }
    }
    return Optional.empty();
  }
}
