package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static io.tare.ServedModel.answeringVersion;
import static io.tare.ServedModel.failureOf;
import static io.tare.ServedModel.ids;
import static io.tare.ServedModel.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.model.Batching;
import io.tare.model.ManagedModel;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.model.ModelStatus.State;
import io.tare.model.OverloadedException;
import io.tare.types.TString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A registry in a JVM of its own, to which the system gives no more threads or disk. */
final class SystemLimitsTest {
  private static final String PRLIMIT = "/usr/bin/prlimit";
  private static final long GIB = 1L << 30;

  @TempDir Path root;

  @BeforeAll
  static void needPrlimitAndAFreeHand() throws IOException {
    assumeTrue(Files.isExecutable(Path.of(PRLIMIT)));
    String limits = Files.readString(Path.of("/proc/self/limits"));
    assumeTrue(limits.matches("(?s).*Max address space +unlimited.*"));
  }

  @Test
  void aCallForWhichNoThreadCanBeMadeIsRefusedAndLeavesNothingBehind() throws Exception {
    ChildJvm.run(getClass(), "runOutOfThreads", "-Dmodel=" + root, "-Xss1g");
  }

  /** Each thread's stack takes more address space than is left. */
  static void runOutOfThreads() throws Exception {
    ModelOptions options = ModelOptions.at(ServedModel.write(folder(), 1)).maxConcurrentRuns(1);
    try (ModelRegistry registry = ModelRegistry.builder().build();
        TensorScope scope = TensorScope.open()) {
      ManagedModel plain = registry.register("plain", options);
      registry.register("timed", options.timeout(Duration.ofMinutes(1)));
      registry.register("batched", options.batching(Batching.of(2, Duration.ofMillis(500))));
      registry.register("unloaded", options.loading(ModelOptions.Loading.ON_DEMAND));
      ServedModel.write(folder(), 0);
      waitUntil(() -> ServingLoadTest.registryThreads() == 0);

      limit("as", String.valueOf(addressSpace() + GIB / 2));
      Semaphore never = new Semaphore(0);
      assertThrows(OutOfMemoryError.class, () -> takeEveryThread(never));
      for (ManagedModel model : registry.models()) {
        assertFails(OverloadedException.class, () -> model.call(ids(1)), "native thread");
        Throwable refusal = failureOf(OverloadedException.class, model.callAsync(ids(1)));
        assertMentions(refusal.getMessage(), model.name(), "native thread");
        assertEquals(0, model.status().runningCalls() + model.status().queuedCalls());
      }
      assertThrows(OutOfMemoryError.class, () -> plain.pin(0));

      limit("as", "unlimited");
      plain.reload();
      registry.models().forEach(model -> assertEquals(1, answeringVersion(model)));
    }
    assertEquals(0, NativeMemory.stats().liveBytes());
  }

  @Test
  void aFullDiskIsNotTakenForAShortageOfMemory() throws Exception {
    ChildJvm.run(getClass(), "runOutOfDisk", "-Dmodel=" + root);
  }

  static void runOutOfDisk() throws Exception {
    Path versions = ServedModel.write(folder(), 1, 400, List.of("serving_default", "save"));
    ModelOptions options = ModelOptions.at(versions).loading(ModelOptions.Loading.ON_DEMAND);
    try (ModelRegistry registry = ModelRegistry.builder().build();
        TensorScope scope = TensorScope.open()) {
      ManagedModel idle = registry.register("idle", options);
      answeringVersion(idle);
      ManagedModel writer = registry.register("writer", options);
      Map<String, Tensor> inputs =
          Map.of(
              "path", TString.scalarOf(folder().resolve("file").toString()),
              "contents", TString.scalarOf("x".repeat(200_000)));
      limit("fsize", "100000");
      assertFails(
          TFResourceExhaustedException.class, () -> writer.call("save", inputs), "can't write");
      assertEquals(State.READY, idle.status().state());
      assertEquals(0, NativeMemory.refusals());
    }
  }

  /** The C library keeps the stacks of some threads that have ended. */
  private static void takeEveryThread(Semaphore until) {
    for (int count = 0; count < 100; count++) {
      Thread thread = new Thread(until::acquireUninterruptibly);
      thread.setDaemon(true);
      thread.start();
    }
  }

  /** Sets a soft limit of this process. */
  private static void limit(String resource, String value) throws Exception {
    String self = "--pid=" + ProcessHandle.current().pid();
    ProcessBuilder command = new ProcessBuilder(PRLIMIT, self, "--" + resource + "=" + value + ":");
    assertEquals(0, command.inheritIO().start().waitFor());
  }

  private static long addressSpace() throws IOException {
    return 1024 * ServingLoadTest.processFigure("VmSize");
  }

  private static Path folder() {
    return Path.of(System.getProperty("model"));
  }
}
