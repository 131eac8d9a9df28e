package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Workload.EAGER;
import static io.tare.Workload.LOAD;
import static io.tare.Workload.RUN;
import static io.tare.Workload.TENSORS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.StdArrays;

/** One thread closes something while others use it: each use is right, or throws. */
@DetectLeaks
final class RaceTest {
  private static final int ROUNDS = 20;
  private static final int THREADS = 3;
  private static final int LENGTH = 1 << 14;

  @Test
  void closingATensorDuringReads() throws Exception {
    for (int round = 0; round < ROUNDS; round++) {
      TFloat32 tensor = filled(7);
      race(() -> requireAll(7, tensor), tensor::close);
    }
  }

  @Test
  void closingAnInputDuringRuns() throws Exception {
    try (Increment model = new Increment()) {
      for (int round = 0; round < ROUNDS; round++) {
        TFloat32 input = filled(7);
        race(() -> requireEights(model, input), input::close);
      }
    }
  }

  @Test
  void closingASessionDuringRuns() throws Exception {
    try (TFloat32 input = filled(7)) {
      for (int round = 0; round < ROUNDS; round++) {
        Increment model = new Increment();
        race(() -> requireEights(model, input), model::close);
      }
    }
  }

  @Test
  void closingAnEagerSessionDuringOps() throws Exception {
    try (TFloat32 input = filled(7)) {
      for (int round = 0; round < ROUNDS; round++) {
        EagerSession session = EagerSession.create();
        Ops tf = Ops.create(session);
        race(() -> requireAll(-7, tf.math.neg(tf.constantOf(input)).asTensor()), session::close);
      }
    }
  }

  @Test
  void aGraphGrowsWhileItsSessionRuns() {
    try (Increment model = new Increment()) {
      IntStream.range(0, 200)
          .parallel()
          .forEach(
              i -> {
                try (Result result = model.session.runner().fetch(model.tf.constant(i)).run()) {
                  assertEquals(i, ((TInt32) result.get(0)).getInt());
                  assertEquals(i + 1f, model.apply((float) i));
                }
              });
    }
  }

  @Test
  void anInterruptFailsNoCallAndStaysSet() {
    for (Workload workload : EnumSet.of(TENSORS, LOAD, RUN, EAGER)) {
      Thread.currentThread().interrupt();
      try {
        workload.run();
      } finally {
        assertTrue(Thread.interrupted(), workload + " cleared the interrupt");
      }
    }
  }

  @Test
  void aRunnerThatThreadsShareByMistakeThrowsAtWorst() {
    try (Increment model = new Increment();
        TFloat32 input = filled(7)) {
      for (int round = 0; round < 10 * ROUNDS; round++) {
        Session.Runner shared = model.session.runner().fetch("sum");
        IntStream.range(0, THREADS)
            .parallel()
            .forEach(
                thread -> {
                  try {
                    shared.feed("input", input).addTarget("one").run().close();
                  } catch (RuntimeException e) {
                    assertFalse(e.toString().contains("a bug in Tare"), e::toString);
                  }
                });
      }
      requireEights(model, input);
    }
  }

  /** Every thread closes too once it has seen the close, so closes also race with each other. */
  private static void race(Runnable use, Runnable close) throws Exception {
    ExecutorService pool = Executors.newFixedThreadPool(THREADS);
    try {
      CountDownLatch busy = new CountDownLatch(THREADS);
      Runnable useUntilClosed =
          () -> {
            busy.countDown();
            assertClosed(() -> Stream.generate(() -> use).forEach(Runnable::run));
            close.run();
          };
      List<Future<?>> users = new ArrayList<>();
      for (int i = 0; i < THREADS; i++) {
        users.add(pool.submit(useUntilClosed));
      }
      busy.await();
      use.run();
      close.run();
      filled(-99).close();
      for (Future<?> user : users) {
        user.get();
      }
    } finally {
      pool.shutdown();
    }
  }

  private static TFloat32 filled(float value) {
    float[] values = new float[LENGTH];
    Arrays.fill(values, value);
    return TFloat32.vectorOf(values);
  }

  private static void requireEights(Increment model, Tensor sevens) {
    try (Result result = model.run(sevens)) {
      requireAll(8, (TFloat32) result.get(0));
    }
  }

  private static void requireAll(float expected, TFloat32 tensor) {
    for (float value : StdArrays.array1dCopyOf(tensor)) {
      assertEquals(expected, value);
    }
    assertEquals(expected, tensor.getFloat(LENGTH - 1));
  }
}
