package io.tare.programs;

import static io.tare.programs.Transcript.print;

import io.tare.Graph;
import io.tare.GraphOperation;
import io.tare.Operand;
import io.tare.Output;
import io.tare.Result;
import io.tare.Session;
import io.tare.op.Op;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.proto.GraphDef;
import io.tare.proto.NodeDef;
import io.tare.types.TFloat32;
import java.util.List;
import java.util.Set;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;

/** Inspects a graph, edits its definition, imports it under a prefix and extends it. */
public final class Surgery {
  private Surgery() {}

  public static void main(String[] args) {
    GraphDef.Builder definition = model().toBuilder();
    for (NodeDef.Builder node : definition.getNodeBuilderList()) {
      print(node.getName(), node.getOp() + " " + node.getInputList());
      if (node.getOp().equals("Relu")) {
        node.setOp("Tanh");
      }
    }
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TFloat32 x = TFloat32.tensorOf(StdArrays.ndCopyOf(new float[][] {{1, -2}}))) {
      graph.importGraphDef(definition.build(), "edited");
      inspect(graph);
      try (Result result = session.runner().feed("edited/x", x).fetch("edited/y").run()) {
        print("edited", result);
      }
      Output<?> negated =
          graph
              .opBuilder("Neg", "negated", graph.baseScope())
              .addInput(graph.outputOrThrow("edited/y"))
              .build()
              .output(0);
      print("added under a live session", negated);
      try (Result result =
          session.runner().feed("edited/x", x).feed("edited/dense/Relu", x).fetch(negated).run()) {
        print("fed in the middle", result);
      }
    }
  }

  private static GraphDef model() {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Operand<TFloat32> x =
          tf.withName("x").placeholder(TFloat32.class, Placeholder.shape(Shape.of(-1, 2)));
      Ops layer = tf.withSubScope("dense");
      Operand<TFloat32> product =
          layer.linalg.matMul(x, layer.constant(new float[][] {{1, 2}, {3, 0.5f}}));
      Operand<TFloat32> hidden = layer.nn.relu(product);
      Op checked = tf.withName("checked").debugging.checkNumerics(x, "x");
      tf.withControlDependencies(checked).withName("y").identity(hidden);
      return graph.toGraphDef();
    }
  }

  private static void inspect(Graph graph) {
    GraphOperation product = graph.operationOrThrow("edited/dense/MatMul");
    GraphOperation y = graph.operationOrThrow("edited/y");
    Set<Operand<?>> input = Set.of(graph.outputOrThrow("edited/x"));
    print("node", product + " reads " + product.inputs());
    print("transposes", product.attributes().getAttrBool("transpose_a"));
    print("consumers", names(product.consumers()));
    print("controls", names(y.controlInputs()));
    print("before", names(graph.subgraphToOps(Set.of(y))));
    print("before an output", names(graph.subgraphTo(Set.of(product.output(0)))));
    print("after", names(graph.subgraphFromOps(Set.of(product))));
    print("after an output", names(graph.subgraphFrom(input)));
    print("between", names(graph.completeSubgraph(Set.of(product.output(0)), Set.of(y.output(0)))));
  }

  private static List<String> names(Set<GraphOperation> nodes) {
    return nodes.stream().map(GraphOperation::name).sorted().toList();
  }
}
