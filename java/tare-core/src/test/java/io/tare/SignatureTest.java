package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;

import io.tare.junit.DetectLeaks;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.proto.DataType;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
class SignatureTest {
  /** Gives {@code a - b} and {@code -a}, and has an input that neither needs. */
  private static Signature arithmetic(Graph graph) {
    Ops tf = Ops.create(graph);
    Placeholder<TFloat32> a = tf.withName("a").placeholder(TFloat32.class);
    Placeholder<TFloat32> b = tf.withName("b").placeholder(TFloat32.class);
    return Signature.builder("arithmetic")
        .input("right", b)
        .input("spare", tf.placeholder(TFloat32.class))
        .input("left", a)
        .output("negated", tf.math.neg(a))
        .output("difference", tf.math.sub(a, b))
        .build();
  }

  @Test
  void resultsComeInTheOrderOfBuildingAndAnUnneededInputMayBeLeftOut() {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TFloat32 five = TFloat32.scalarOf(5);
        TFloat32 two = TFloat32.scalarOf(2);
        Result result = session.run(arithmetic(graph), Map.of("left", five, "right", two))) {
      assertEquals(List.of("negated", "difference"), List.copyOf(result.keySet()));
      assertEquals(-5, ((TFloat32) result.get(0)).getFloat());
      assertEquals(3, ((TFloat32) result.get("difference").orElseThrow()).getFloat());
    }
  }

  @Test
  void aMissingMisspeltOrNullInputListsTheInputs() {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TFloat32 x = TFloat32.scalarOf(1)) {
      SessionFunction function = session.function(arithmetic(graph));
      Map<String, Map<String, Tensor>> mistakes =
          Map.of(
              "without 'right', 'spare'", Map.of("left", x),
              "no input 'rihgt'", Map.of("left", x, "rihgt", x),
              "null for 'left'", Collections.singletonMap("left", null));
      mistakes.forEach(
          (phrase, arguments) ->
              assertFails(
                  IllegalArgumentException.class,
                  () -> function.call(arguments),
                  "'arithmetic'",
                  phrase,
                  "[right, spare, left]"));
      assertFails(IllegalArgumentException.class, () -> function.call(x), "use call(Map)");
    }
  }

  @Test
  void anExtraArgumentBesideAllTheInputsIsIgnoredWithOneWarning() throws Exception {
    String log = ChildJvm.run(getClass(), "callTwiceWithAnExtraArgument");
    assertEquals(1, log.lines().filter(line -> line.contains("no input 'mask'")).count(), log);
    assertMentions(log, "its inputs are [x]");
  }

  static void callTwiceWithAnExtraArgument() {
    try (SavedModelBundle model = Models.load("v2_counter");
        TFloat32 x = TFloat32.vectorOf(1)) {
      model.call(Map.of("x", x, "mask", x)).close();
      model.call(Map.of("x", x, "mask", x)).close();
    }
  }

  @Test
  void aSignatureIsFoundAgainInEachGraph() {
    try (Graph first = new Graph();
        Graph second = new Graph();
        Session one = new Session(first);
        Session other = new Session(second)) {
      Ops tf = Ops.create(first);
      Placeholder<TFloat32> x = tf.withName("x").placeholder(TFloat32.class);
      Operand<TFloat32> y = tf.withName("y").math.neg(x);
      SessionFunction function =
          one.function(Signature.builder().input("x", x).output("y", y).build());
      assertFails(IllegalArgumentException.class, () -> function.withNewSession(other), "lacks");

      tf = Ops.create(second);
      Operand<TFloat32> ten = tf.constant(10f);
      tf.withName("y").math.mul(tf.withName("x").placeholder(TFloat32.class), ten);
      assertArrayEquals(new float[] {20}, Models.apply(function.withNewSession(other), 2));
      assertArrayEquals(new float[] {-2}, Models.apply(function, 2));
    }
  }

  @Test
  void aDescriptionMustFitTheGraph() {
    try (Graph graph = new Graph()) {
      Output<TFloat32> pair = Ops.create(graph).constant(new float[] {1, 2}).asOutput();
      Function<Signature.TensorDescription, Operand<?>> find =
          description -> TensorFunction.validateDescription(description, graph, "x", "Input");
      String name = pair.name();
      assertEquals(
          pair, find.apply(new Signature.TensorDescription(DataType.DT_FLOAT, Shape.of(-1), name)));
      for (Signature.TensorDescription wrong :
          List.of(
              new Signature.TensorDescription(DataType.DT_INT32, Shape.of(2), name),
              new Signature.TensorDescription(DataType.DT_FLOAT, Shape.of(3), name))) {
        assertFails(
            IllegalArgumentException.class, () -> assertNull(find.apply(wrong)), "DT_FLOAT [2]");
      }
    }
  }

  @Test
  void aBuilderRefusesRepeatedNamesAndItsSignaturePrintsAsTensorFlowJavasDoes() {
    try (Graph graph = new Graph()) {
      Operand<TInt32> x =
          Ops.create(graph).placeholder(TInt32.class, Placeholder.shape(Shape.of(-1, 2)));
      Signature.Builder builder = Signature.builder().input("x", x).output("x", x);
      assertNull(builder.build().methodName());
      assertFails(IllegalArgumentException.class, () -> builder.input("x", x), "already");
      assertFails(IllegalArgumentException.class, () -> builder.key(""), "key");
      assertEquals(
          """
          Signature for "serving_default":
          \tMethod: "echo"
          \tInputs:
          \t\t"x": dtype=DT_INT32, shape=(-1, 2)
          \tOutputs:
          \t\t"x": dtype=DT_INT32, shape=(-1, 2)
          """,
          builder.methodName("echo").build().toString());
    }
  }
}
