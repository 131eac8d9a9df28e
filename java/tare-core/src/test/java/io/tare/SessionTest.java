package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.TextFormat;
import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.op.Ops;
import io.tare.op.linalg.MatMul;
import io.tare.proto.ConfigProto;
import io.tare.proto.DataType;
import io.tare.proto.GraphDef;
import io.tare.proto.RunOptions;
import io.tare.types.TBool;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class SessionTest {
  private static final String LOOP_WHILE_FED_TRUE =
      """
      node { name: 'go' op: 'Placeholder' attr { key: 'dtype' value { type: DT_BOOL } } }
      node { name: 'enter' op: 'Enter' input: 'go' BOOL attr { key: 'frame_name' value { s: 'f' } } }
      node { name: 'merge' op: 'Merge' input: ['enter', 'next'] BOOL attr { key: 'N' value { i: 2 } } }
      node { name: 'cond' op: 'LoopCond' input: 'merge' }
      node { name: 'switch' op: 'Switch' input: ['merge', 'cond'] BOOL }
      node { name: 'body' op: 'LogicalAnd' input: ['switch:1', 'switch:1'] }
      node { name: 'next' op: 'NextIteration' input: 'body' BOOL }
      node { name: 'exit' op: 'Exit' input: 'switch' BOOL }
      """
          .replace(" BOOL", " attr { key: 'T' value { type: DT_BOOL } }");

  @Test
  void aResultIsKeyedAsItsFetchesWereWritten() {
    try (Increment model = new Increment();
        TFloat32 input = TFloat32.scalarOf(2);
        Result result =
            model.session.runner().feed("input:0", input).fetch("sum").fetch("one", 0).run()) {
      assertEquals(List.of("sum", "one:0"), List.copyOf(result.keySet()));
      assertSame(result.get(1), result.get("one:0").orElseThrow());
      assertEquals(3, ((TFloat32) result.iterator().next().getValue()).getFloat());
      assertTrue(result.get("one").isEmpty());
      assertTrue(result.getMetadata().isEmpty());
    }
  }

  @Test
  void badRequestsNameTheNodeAndLeaveTheSessionWorking() {
    try (Increment model = new Increment();
        TInt32 ints = TInt32.scalarOf(2)) {
      Session session = model.session;
      Class<IllegalArgumentException> bad = IllegalArgumentException.class;
      assertFails(bad, () -> session.runner().fetch("summ"), "'summ'", "'sum'");
      assertFails(bad, () -> session.runner().fetch("sum").run(), "'input'");
      assertFails(bad, () -> model.run(ints), "input", "int32", "float");
      assertFails(bad, () -> session.runner().fetch("one").fetch("one").run(), "twice");
      assertFails(NullPointerException.class, () -> model.run(null), "input");
      assertEquals(3, model.apply(2));
    }
  }

  @Test
  void writingToAResultChangesNeitherTheModelNorTheInput() {
    try (Increment model = new Increment();
        TFloat32 input = TFloat32.tensorOf(Shape.of(100))) {
      Operand<TFloat32> weights = model.tf.constant(new float[100]);
      Operand<?> echo = model.tf.identity(model.graph.outputOrThrow("input"));
      Session.Runner runner = model.session.runner().feed("input", input);
      runner.fetch(weights).fetch(echo).fetch("sum").fetch("sum:0");
      for (int round = 0; round < 2; round++) {
        try (Result result = runner.run()) {
          for (int i = 0; i < result.size(); i++) {
            TFloat32 output = (TFloat32) result.get(i);
            assertEquals(i < 2 ? 0 : 1, output.getFloat(5));
            output.setFloat(42, 5);
          }
        }
      }
      assertEquals(0, input.getFloat(5));
    }
  }

  @Test
  void objectsCanBeClosedInAnyOrder() {
    Increment model = new Increment();
    model.graph.close();
    assertEquals(3, model.apply(2));
    TFloat32 input = TFloat32.scalarOf(4);
    Result result = model.run(input);
    Session.Runner fedEarlier = model.session.runner().feed("input", input).fetch("sum");
    input.close();
    assertClosed(fedEarlier::run);
    model.session.close();
    assertClosed(() -> model.apply(2));
    assertEquals(5, ((TFloat32) result.get(0)).getFloat());
    result.get(0).close();
    result.close();
    assertClosed(() -> result.get(0));
  }

  @Test
  void aTypeThatJavaLacksIsFetchedAsRawBytes() {
    try (Increment model = new Increment()) {
      model
          .graph
          .opBuilder("Cast", "small", model.graph.baseScope())
          .addInput(model.graph.outputOrThrow("one"))
          .setAttr("DstT", DataType.DT_INT8)
          .build();
      try (Result result = model.session.runner().fetch("small").run()) {
        assertEquals(DataType.DT_INT8, result.get(0).dataType());
        assertEquals(1, result.get(0).asRawTensor().data().getByte(0));
      }
    }
  }

  @Test
  void withoutAutoInitARunWaitsForInitialize() {
    try (Increment model = new Increment();
        Session manual = new Session(model.graph, false)) {
      model.tf.withInitScope().withName("setup").noOp();
      assertFails(IllegalStateException.class, () -> manual.run("one"), "initialize()");
      manual.initialize();
      manual.run("one");
      GraphDef export = model.graph.toGraphDef();
      assertEquals(List.of("^setup"), export.getNode(export.getNodeCount() - 1).getInputList());
    }
  }

  @Test
  void aTimeoutOfTheRunOrTheSessionStopsAnEndlessLoop() throws IOException {
    ConfigProto config = ConfigProto.newBuilder().setOperationTimeoutInMs(20).build();
    RunOptions options = RunOptions.newBuilder().setTimeoutInMs(20).build();
    try (Graph graph = new Graph();
        Session patient = new Session(graph);
        Session hasty = new Session(graph, config);
        TBool go = TBool.scalarOf(true)) {
      graph.importGraphDef(TextFormat.parse(LOOP_WHILE_FED_TRUE, GraphDef.class));
      for (Session.Runner runner : List.of(patient.runner().setOptions(options), hasty.runner())) {
        assertFails(TensorFlowException.class, runner.feed("go", go).fetch("exit")::run, "timeout");
      }
      go.setBoolean(false);
      patient.runner().feed("go", go).fetch("exit").run().close();
    }
  }

  @Test
  void aTimeoutStopsAHugeProductAndFreesItsMemory() {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TFloat32 small = TFloat32.tensorOf(Shape.of(2, 2), zeros -> zeros.setFloat(3, 0, 0));
        TFloat32 huge = TFloat32.tensorOf(Shape.of(8192, 8192))) {
      Ops tf = Ops.create(graph);
      Operand<TFloat32> x = tf.placeholder(TFloat32.class);
      Operand<TFloat32> y = tf.linalg.matMul(x, x, MatMul.transposeB(true));
      session.runner().feed(x, small).fetch(y).run().close();
      long resting = NativeMemory.stats().liveBytes();
      Session.Runner hasty = session.runner().feed(x, huge).fetch(y);
      hasty.setOptions(RunOptions.newBuilder().setTimeoutInMs(50).build());
      assertFails(TensorFlowException.class, hasty::run, "timeout", "(MatMul)");
      assertTrue(NativeMemory.stats().liveBytes() <= resting);
      try (Result result = session.runner().feed(x, small).fetch(y).run()) {
        assertEquals(9, ((TFloat32) result.get(0)).getFloat(0, 0));
      }
    }
  }
}
