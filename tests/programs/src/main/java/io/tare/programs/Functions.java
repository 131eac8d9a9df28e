package io.tare.programs;

import static io.tare.programs.Transcript.attempt;
import static io.tare.programs.Transcript.print;
import static java.util.Objects.requireNonNull;

import io.tare.ConcreteFunction;
import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.GraphOperation;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.Signature;
import io.tare.Tensor;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.proto.GraphDef;
import io.tare.proto.NodeDef;
import io.tare.proto.OpDef;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.Map;
import org.tensorflow.ndarray.Shape;

/** Builds functions, nests them, calls them in every way, and reads them back from a graph. */
public final class Functions {
  private Functions() {}

  public static void main(String[] args) {
    try (ConcreteFunction scale = ConcreteFunction.create(Functions::scale);
        ConcreteFunction outer = ConcreteFunction.create(tf -> outer(tf, scale));
        TFloat32 x = TFloat32.vectorOf(1, 2);
        TFloat32 factor = TFloat32.scalarOf(3);
        TInt32 whole = TInt32.vectorOf(1)) {
      print("function", outer);
      describe(scale);
      describe(outer);
      try (Result result = scale.call(Map.of("x", x, "factor", factor))) {
        print("with tensors", result);
      }
      print("with one tensor", outer.call(x));
      attempt("an argument short", () -> scale.call(Map.of("x", x)));
      attempt("one of two", () -> scale.call(x));
      attempt("the wrong type", () -> outer.call(whole));
      attempt(
          "a loose placeholder",
          () ->
              ConcreteFunction.create(
                  tf ->
                      Signature.builder()
                          .output("y", tf.math.neg(tf.placeholder(TInt32.class)))
                          .build()));
      try (EagerSession session = EagerSession.create()) {
        Ops tf = Ops.create(session);
        print("eagerly", tf.call(outer, tf.array(5f)));
      }
      reimport(export(outer), outer.getDefinedName(), x);
    }
  }

  private static Signature scale(Ops tf) {
    Placeholder<TFloat32> x = tf.withName("Input.X").placeholder(TFloat32.class);
    Placeholder<TFloat32> factor = tf.placeholder(TFloat32.class);
    return Signature.builder("scale")
        .input("x", x)
        .input("factor", factor)
        .output("scaled", tf.math.mul(x, factor))
        .output("same", x)
        .build();
  }

  private static Signature outer(Ops tf, ConcreteFunction scale) {
    Placeholder<TFloat32> x = tf.placeholder(TFloat32.class, Placeholder.shape(Shape.of(-1)));
    Operand<?> scaled = tf.call(scale, Map.of("x", x, "factor", tf.constant(10f))).get("scaled");
    Operand<TFloat32> y = tf.math.add(requireNonNull(scaled).asOutput().expect(TFloat32.class), x);
    return Signature.builder("outer").methodName("predict").input("x", x).output("y", y).build();
  }

  private static void describe(ConcreteFunction function) {
    OpDef head = function.getFunctionDef().getSignature();
    print("named after its key", head.getName().startsWith(function.signature().key() + "_"));
    print("stateful", function.isStateful());
    print(
        "arguments", head.getInputArgList().stream().map(OpDef.ArgDef::getName).sorted().toList());
    print("results", head.getOutputArgList().stream().map(OpDef.ArgDef::getName).sorted().toList());
    print(
        "body",
        function.getFunctionDef().getNodeDefList().stream().map(NodeDef::getOp).sorted().toList());
  }

  private static GraphDef export(ConcreteFunction function) {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Operand<TFloat32> x = tf.withName("x").placeholder(TFloat32.class);
      Operand<?> once = tf.call(function, x);
      print("a call", once);
      tf.withName("y").identity(tf.call(function, once));
      ConcreteFunction called = ((GraphOperation) once.op()).attributes().getAttrFunction("f");
      print("its attribute", called.getDefinedName().equals(function.getDefinedName()));
      return graph.toGraphDef();
    }
  }

  private static void reimport(GraphDef definition, String name, Tensor x) {
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      graph.importGraphDef(definition);
      try (Result result = session.runner().feed("x", x).fetch("y").run()) {
        print("imported", result);
      }
      print("functions", graph.getFunctions().size());
      print("no such function", graph.getFunction("absent") == null);
      ConcreteFunction found = requireNonNull(graph.getFunction(name));
      print("its signature", found.signature().toString().replace(name, "NAME"));
      print("found and called", found.call(x));
    }
  }
}
