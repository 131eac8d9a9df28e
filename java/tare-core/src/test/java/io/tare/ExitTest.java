package io.tare;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.tare.memory.NativeMemory;
import io.tare.op.Ops;
import io.tare.op.custom.CustomOps;
import io.tare.types.TFloat32;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.Shape;

/** A JVM that ends during loads, runs and saves ends as it was told to, and leaves no crash log. */
final class ExitTest {
  private enum Way {
    EXIT,
    HALT,
    RETURN,
    EXIT_FROM_AN_OP
  }

  @TempDir Path scratch;

  @Test
  void eachWayOfEnding() throws Exception {
    endChildren(Way.values().length);
  }

  @Test
  @Tag("slow")
  void aHundredEndings() throws Exception {
    endChildren(100);
  }

  private void endChildren(int count) throws Exception {
    Path crashLog = scratch.resolve("crash.log");
    for (int seed = 0; seed < count; seed++) {
      // ChildJvm requires the exit code 0. A crash gives 134, and a failed worker 1.
      ChildJvm.run(
          ExitTest.class,
          "endDuringWork",
          "-Dseed=" + seed,
          "-Dscratch=" + scratch,
          "-Dtare.threads=4",
          "-Xcheck:jni",
          "-XX:ErrorFile=" + crashLog);
      assertFalse(Files.exists(crashLog), "seed " + seed);
    }
  }

  static void endDuringWork() throws InterruptedException {
    int seed = Integer.getInteger("seed");
    Way way = Way.values()[seed % Way.values().length];
    List<Runnable> programs = new ArrayList<>(List.of(Workload.values()));
    programs.add(ExitTest::multiplyOnThePool);
    programs.add(() -> Stream.generate(() -> TFloat32.scalarOf(1)).limit(100).forEach(t -> {}));
    CountDownLatch busy = new CountDownLatch(programs.size());
    programs.forEach(program -> repeatInBackground(program, busy));
    busy.await();
    Runtime.getRuntime().addShutdownHook(new Thread(ExitTest::workInAHook));
    Thread.sleep(new Random(seed).nextInt(100));
    switch (way) {
      case EXIT -> System.exit(0);
      case HALT -> Runtime.getRuntime().halt(0);
      case EXIT_FROM_AN_OP -> exitFromAnOp();
      case RETURN -> {}
    }
  }

  private static void exitFromAnOp() {
    CustomOps.register(
        "Quit",
        (node, inputs) -> {
          System.exit(0);
          return inputs;
        });
    Workload.sessionOfOneNode("Quit").runner().fetch("node").run();
    throw new AssertionError("the op returned");
  }

  private static void workInAHook() {
    failLoudly(Workload.RUN);
    NativeMemory.trim();
  }

  private static void multiplyOnThePool() {
    try (EagerSession session = EagerSession.create();
        TFloat32 zeros = TFloat32.tensorOf(Shape.of(256, 256))) {
      Ops tf = Ops.create(session);
      tf.linalg.matMul(tf.constantOf(zeros), tf.constantOf(zeros));
    }
  }

  private static void repeatInBackground(Runnable program, CountDownLatch busy) {
    Runnable forEver =
        () -> {
          program.run();
          busy.countDown();
          Stream.generate(() -> program).forEach(Runnable::run);
        };
    Thread thread = new Thread(() -> failLoudly(forEver));
    thread.setDaemon(true);
    thread.start();
  }

  private static void failLoudly(Runnable program) {
    try {
      program.run();
    } catch (RuntimeException | Error e) {
      e.printStackTrace(System.out);
      Runtime.getRuntime().halt(1);
    }
  }
}
