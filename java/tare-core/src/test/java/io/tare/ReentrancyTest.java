package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.op.custom.CustomOps;
import io.tare.types.TFloat32;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.tensorflow.ndarray.Shape;

/** Code that Tare calls during a run or a load calls Tare, and closes what is being used. */
@DetectLeaks
@Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
final class ReentrancyTest {
  private final Session session = Workload.sessionOfOneNode("Mine");

  @AfterEach
  void close() {
    session.close();
    CustomOps.remove("Mine");
  }

  @Test
  void anOpThatClosesItsSessionItsInputAndItsScopeStillAnswers() {
    TFloat32 answer = TFloat32.scalarOf(8);
    CustomOps.register(
        "Mine",
        (node, inputs) -> {
          session.close();
          inputs.get(0).close();
          CustomOps.remove("Mine");
          TensorScope.current().orElseThrow().close();
          return List.of(answer);
        });
    try (answer) {
      assertEquals(8, run());
    }
    assertClosed(this::run);
  }

  @Test
  void anOpThatReturnsAClosedTensorFailsItsRun() {
    CustomOps.register(
        "Mine",
        (node, inputs) -> {
          inputs.get(0).close();
          return List.of(TFloat32.scalarOf(1), inputs.get(0));
        });
    assertFails(TensorFlowException.class, this::run, "has been closed");
  }

  @Test
  void anOpThatRunsItsOwnSessionLeavesTheLedgerRight() {
    AtomicInteger depth = new AtomicInteger();
    CustomOps.register(
        "Mine",
        (node, inputs) -> List.of(TFloat32.scalarOf(depth.incrementAndGet() < 5 ? run() + 1 : 0)));
    assertEquals(4, run());
    long settled = NativeMemory.stats().liveBytes();
    depth.set(0);
    assertEquals(4, run());
    assertEquals(settled, NativeMemory.stats().liveBytes());
  }

  @Test
  void whatAnOpKeepsOrReadsEagerlyLeavesTheLedgerRight() {
    List<Tensor> kept = new ArrayList<>();
    CustomOps.register(
        "Mine",
        (node, inputs) -> {
          kept.add(TensorScope.current().orElseThrow().keep(TFloat32.tensorOf(Shape.of(1000))));
          Ops tf = Ops.create(EagerSession.create());
          return List.of(tf.math.neg(tf.constant(1f)).asTensor());
        });
    assertEquals(-1, run());
    long settled = NativeMemory.stats().liveBytes();
    assertEquals(-1, run());
    assertEquals(settled + 4000, NativeMemory.stats().liveBytes());
    kept.forEach(Tensor::close);
    assertEquals(settled - 4000, NativeMemory.stats().liveBytes());
  }

  @Test
  void aFactoryThatRunsItsOwnNodeIsRefused() {
    CustomOps.registerPerNode(
        "Mine",
        node -> {
          run();
          return (same, inputs) -> inputs;
        });
    assertFails(TensorFlowException.class, this::run, "ran the node that it is making");
  }

  @Test
  void aLoggerMayRunAndCloseTheSessionThatPrintsAndThenThrow() {
    Logger logger = Logger.getLogger("io.tare.graph");
    List<Float> answers = new ArrayList<>();
    try (Increment model = new Increment()) {
      Operation print = model.tf.print(model.tf.constant("hello")).op();
      logger.setFilter(
          line -> {
            answers.add(model.apply(1));
            model.close();
            throw new AssertionError("a broken logger");
          });
      model.session.runner().addTarget(print).run().close();
      assertEquals(List.of(2f), answers);
    } finally {
      logger.setFilter(null);
    }
  }

  @Test
  void aStreamThatIsBeingLoadedMayLoadAndRunModels() throws IOException {
    InputStream zip =
        new ByteArrayInputStream(Models.zip("v2_counter", "")) {
          @Override
          public synchronized int read(byte[] into, int offset, int length) {
            Workload.LOAD.run();
            return super.read(into, offset, length);
          }
        };
    try (SavedModelBundle model = SavedModelBundle.loader(zip).load()) {
      assertEquals(1, Models.total(model));
    }
  }

  private float run() {
    try (Result result = session.runner().fetch("node").run()) {
      return ((TFloat32) result.get(0)).getFloat();
    }
  }
}
