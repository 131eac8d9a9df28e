package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.TextFormat;
import io.tare.junit.DetectLeaks;
import io.tare.op.Ops;
import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import io.tare.proto.GraphDef;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;

@DetectLeaks
final class GraphTest {
  @Test
  void anExportImportsUnderAPrefixAndRuns() {
    try (Increment model = new Increment();
        Graph graph = new Graph();
        Session session = new Session(graph);
        TFloat32 input = TFloat32.scalarOf(2)) {
      graph.importGraphDef(model.graph.toGraphDef(), "m");
      List<String> names = new ArrayList<>();
      graph.operations().forEachRemaining(node -> names.add(node.name()));
      assertEquals(List.of("m/input", "m/one", "m/sum"), names);
      try (Result result = session.runner().feed("m/input", input).fetch("m/sum").run()) {
        assertEquals(3, ((TFloat32) result.get(0)).getFloat());
      }
    }
  }

  @Test
  void anUnknownNameIsNullOrSuggestsTheNearest() {
    try (Increment model = new Increment()) {
      assertNull(model.graph.operation("inptu"));
      assertNull(model.graph.output("inptu:0"));
      assertFails(
          IllegalArgumentException.class,
          () -> model.graph.operationOrThrow("inptu"),
          "'inptu'",
          "'input'");
      assertFails(IndexOutOfBoundsException.class, () -> model.graph.output("sum:1"), "'sum'");
      assertFails(
          RuntimeException.class,
          () -> model.graph.opBuilder("MatMull", "m", model.graph.baseScope()),
          "'MatMul'");
    }
  }

  @Test
  void aNodeKnowsItsEdges() {
    try (Increment model = new Increment()) {
      GraphOperation input = model.graph.operationOrThrow("input");
      GraphOperation sum = model.graph.operationOrThrow("sum");
      GraphOperation total =
          model
              .graph
              .opBuilder("Pack", "total", model.graph.baseScope())
              .addInputList(new Output<?>[] {sum.output(0), sum.output(0)})
              .addControlInput(input)
              .setDevice("/device:CPU:0")
              .build();
      assertEquals(List.of(input.output(0), model.graph.output("one")), sum.inputs());
      assertEquals(2, sum.numConsumers());
      assertEquals(Set.of(total), sum.consumers(0));
      assertEquals(Set.of(input), total.controlInputs());
      assertEquals(Set.of(total), input.controlConsumers());
      assertEquals(2, total.inputListLength("values"));
      assertEquals("/device:CPU:0", total.device());
    }
  }

  @Test
  void attributesReadBackAsTheyWereSet() {
    try (Graph graph = new Graph()) {
      GraphOperationBuilder builder = graph.opBuilder("Const", "c", graph.baseScope());
      try (TInt32 value = TInt32.vectorOf(1, 2, 3, 4, 5)) {
        builder.setAttr("value", value);
        value.setInt(9, 0);
      }
      builder.setAttr("_proto", AttrValue.newBuilder().setI(4).build());
      OperationAttributeInspector attributes =
          builder
              .setAttr("dtype", DataType.DT_INT32)
              .setAttr("_texts", new String[] {"", "more than eight bytes é"})
              .setAttr("_floats", new float[] {-1.5f})
              .setAttr("_shapes", new Shape[] {Shape.of(-1, 2), Shape.scalar()})
              .build()
              .attributes();
      try (TInt32 value = (TInt32) attributes.getAttrTensor("value")) {
        assertArrayEquals(new int[] {1, 2, 3, 4, 5}, StdArrays.array1dCopyOf(value));
      }
      assertEquals(4, attributes.getAttrInt("_proto"));
      assertEquals("more than eight bytes é", attributes.getAttrStringList("_texts")[1]);
      assertArrayEquals(new float[] {-1.5f}, attributes.getAttrFloatList("_floats"));
      assertArrayEquals(new long[] {-1, 2}, attributes.getAttrShapeList("_shapes")[0].asArray());
      assertFails(IllegalArgumentException.class, () -> attributes.getAttrInt("dtype"), "TYPE");
      assertFails(IllegalArgumentException.class, () -> attributes.getAttrInt("dtpye"), "'dtype'");
    }
  }

  @Test
  void aFaultyNodeIsRefusedWhenItIsBuilt() {
    try (Increment model = new Increment();
        Graph other = new Graph()) {
      Ops tf = model.tf;
      Operand<TInt32> two = tf.constant(new int[2]);
      Operand<TInt32> three = tf.constant(new int[3]);
      Class<IllegalArgumentException> bad = IllegalArgumentException.class;
      assertEquals(Shape.of(2), tf.math.add(two, two).shape());
      assertFails(bad, () -> tf.withName("bad").math.add(two, three), "'bad'");
      assertNull(model.graph.operation("bad"));
      assertFails(bad, () -> Ops.create(other).math.neg(two), "another graph");
      assertFails(bad, () -> model.graph.opBuilder("NoOp", "sum", tf.scope()).build(), "'sum'");
      assertFails(
          bad,
          () -> model.graph.opBuilder("NoOp", "n", tf.scope()).setAttr("colour", 1).build(),
          "'colour'");
    }
  }

  @Test
  void anOpThatTareLacksFailsOnlyTheRunsThatNeedIt() throws IOException {
    try (Increment model = new Increment()) {
      model.graph.importGraphDef(
          TextFormat.parse("node { name: 'odd' op: 'NoSuchOp' }", GraphDef.class));
      assertEquals(2, model.apply(1));
      assertFails(
          RuntimeException.class, () -> model.session.runner().fetch("odd").run(), "NoSuchOp");
    }
  }

  @Test
  void aPlaceholderNamedLikeAnInitializerIsNotOne() throws IOException {
    String nodes =
        """
        node { name: 'InitialState' op: 'Placeholder' attr { key: 'dtype' value { type: DT_FLOAT } } }
        node { name: 'InitLater' op: 'NoOp' input: '^InitialState' }
        node { name: 'Init' op: 'NoOp' }
        """;
    try (Increment model = new Increment()) {
      Graph graph = model.graph;
      graph.importGraphDef(TextFormat.parse(nodes, GraphDef.class), "p");
      assertTrue(graph.isInitializer(graph.operationOrThrow("p/Init")));
      assertFalse(graph.isInitializer(graph.operationOrThrow("p/InitLater")));
      assertEquals(2, model.apply(1));
    }
  }

  @Test
  void aClosedGraphThrows() {
    Increment model = new Increment();
    Output<?> sum = model.graph.outputOrThrow("sum");
    model.close();
    model.close();
    assertTrue(sum.isClosed());
    assertEquals("sum:0", sum.name());
    assertClosed(sum::shape);
    assertClosed(() -> model.graph.operation("sum"));
    assertClosed(model.graph::toGraphDef);
    assertClosed(() -> new Session(model.graph));
  }
}
