package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.TextFormat;
import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.TensorScope;
import io.tare.op.custom.CustomNode;
import io.tare.op.custom.CustomOp;
import io.tare.op.custom.CustomOps;
import io.tare.proto.GraphDef;
import io.tare.types.TFloat32;
import io.tare.types.TString;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
class CustomOpsTest {
  private static final String GRAPH =
      """
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "mine" op: "Mine" input: "x" attr { key: "factor" value { f: 3 } } }
      node { name: "y" op: "Neg" input: "mine:1" attr { key: "T" value { type: DT_FLOAT } } }
      """;

  @AfterEach
  void removeOps() {
    List.of("Mine", "PyFunc", "EagerPyFunc").forEach(CustomOps::remove);
  }

  @Test
  void anOpSeesItsAttributesAndItsTemporariesAreClosed() throws IOException {
    List<Tensor> seen = new ArrayList<>();
    CustomOps.register(
        "Mine",
        (node, inputs) -> {
          seen.addAll(List.of(inputs.get(0), TFloat32.scalarOf(0)));
          float x = ((TFloat32) inputs.get(0)).getFloat();
          float y = x * node.getFloat("factor", 1) + node.getInt("absent", 4);
          return List.of(inputs.get(0), TFloat32.scalarOf(y));
        });
    try (Session session = open()) {
      assertEquals(-10, run(session.runner()));
    }
    seen.forEach(tensor -> Failures.assertClosed(tensor::numBytes));
  }

  @Test
  void aModelLoadsOnceItsOpsAreRegisteredAndStopsOnceTheyAreRemoved() {
    assertFails(TensorFlowException.class, () -> Models.load("missing_op_reached"), "PyFunc");
    CustomOps.register("PyFunc", (node, inputs) -> inputs);
    CustomOps.register("EagerPyFunc", (node, inputs) -> inputs);
    try (SavedModelBundle model = Models.load("missing_op_reached")) {
      SessionFunction function = model.function("serving_default");
      assertArrayEquals(new float[] {0, 0}, Models.apply(function, 0, 0));
      assertTrue(CustomOps.remove("PyFunc"));
      assertFalse(CustomOps.remove("PyFunc"));
      assertFails(TensorFlowException.class, () -> Models.apply(function, 0), "removed");
    }
  }

  @Test
  void stateIsKeptForEachSessionOutsideScopesAndClosedWithIt() throws IOException {
    CustomOps.registerPerNode("Mine", node -> new Counter());
    try (Session first = open();
        Session second = open()) {
      assertEquals(-1, TensorScope.<Float>tidy(() -> run(first.runner())));
      assertEquals(-2, run(first.runner()));
      assertEquals(-1, run(second.runner()));
    }
  }

  @Test
  void whatAnOpThrowsIsTheCause() throws IOException {
    IOException thrown = new IOException("no dictionary");
    CustomOps.register(
        "Mine",
        (node, inputs) -> {
          throw thrown;
        });
    try (Session session = open()) {
      Throwable failure = assertThrows(TensorFlowException.class, () -> run(session.runner()));
      assertSame(thrown, failure.getCause());
      assertMentions(failure.getMessage(), "node 'mine'", "no dictionary");
    }
  }

  @Test
  void whatAnOpMakesCountsAgainstTheRunsLimit() throws IOException {
    CustomOps.register("Mine", (node, inputs) -> List.of(TFloat32.tensorOf(Shape.of(1 << 20))));
    try (Session session = open()) {
      Session.Runner runner = session.runner().setMemoryLimit(1 << 20);
      Throwable failure = assertThrows(TensorFlowException.class, () -> run(runner));
      assertInstanceOf(TFResourceExhaustedException.class, failure.getCause());
    }
  }

  @Test
  void tooFewOutputsOrOneOfTheWrongTypeIsAnError() throws IOException {
    CustomOps.register("Mine", (node, inputs) -> inputs);
    try (Session session = open()) {
      assertFails(IllegalArgumentException.class, () -> run(session.runner()), "2 are needed");
      CustomOps.remove("Mine");
      CustomOps.register("Mine", (node, inputs) -> List.of(inputs.get(0), TString.scalarOf("")));
      assertFails(IllegalArgumentException.class, () -> run(session.runner()), "needs float");
    }
  }

  @Test
  void aNameThatIsTakenIsRefused() {
    CustomOp op = (node, inputs) -> inputs;
    CustomOps.register("Mine", op);
    assertFails(IllegalArgumentException.class, () -> CustomOps.register("Mine", op), "already");
    assertFails(IllegalArgumentException.class, () -> CustomOps.register("Neg", op), "itself");
  }

  /** The ledger check fails if it is never closed. */
  private static final class Counter implements CustomOp, AutoCloseable {
    private final TFloat32 count = TFloat32.scalarOf(0);

    @Override
    public List<Tensor> compute(CustomNode node, List<Tensor> inputs) {
      count.setFloat(count.getFloat() + 1);
      return List.of(count, count);
    }

    @Override
    public void close() {
      count.close();
    }
  }

  private static Session open() throws IOException {
    try (Graph graph = new Graph()) {
      graph.importGraphDef(TextFormat.parse(GRAPH, GraphDef.class));
      return new Session(graph);
    }
  }

  private static float run(Session.Runner runner) {
    try (TFloat32 x = TFloat32.scalarOf(2);
        Result result = runner.feed("x", x).fetch("y").run()) {
      return ((TFloat32) result.get(0)).getFloat();
    }
  }
}
