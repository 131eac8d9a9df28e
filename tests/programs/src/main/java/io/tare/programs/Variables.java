package io.tare.programs;

import static io.tare.programs.Transcript.attempt;
import static io.tare.programs.Transcript.print;

import io.tare.ConcreteFunction;
import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.Signature;
import io.tare.op.Ops;
import io.tare.op.core.VarHandleOp;
import io.tare.op.core.Variable;
import io.tare.op.random.RandomUniform;
import io.tare.proto.GraphDef;
import io.tare.proto.NodeDef;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import org.tensorflow.ndarray.Shape;

/** Trains a line, with initializers that survive an export, and keeps eager variables. */
public final class Variables {
  private Variables() {}

  public static void main(String[] args) {
    GraphDef definition = model();
    print("nodes", definition.getNodeList().stream().map(NodeDef::getName).sorted().toList());
    try (Graph graph = new Graph()) {
      graph.importGraphDef(definition);
      try (Session first = new Session(graph);
          Session second = new Session(graph, false)) {
        show("at first", first);
        for (int step = 0; step < 20; step++) {
          first.run("step");
        }
        show("trained", first);
        attempt("not initialized", () -> second.run("step"));
        second.initialize();
        show("another session", second);
        show("started over", first.forceInitialize());
      }
    }
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      VarHandleOp total = tf.varHandleOp(TInt32.class, Shape.scalar(), VarHandleOp.sharedName("n"));
      tf.assignVariableOp(total, tf.constant(1));
      ConcreteFunction add = ConcreteFunction.create(Variables::addToTotal);
      print("stateful", add.isStateful());
      for (int amount : new int[] {10, 100}) {
        print("in the function", tf.call(add, tf.constant(amount)));
        tf.assignAddVariableOp(total, tf.constant(1));
        print("outside it", tf.readVariableOp(total, TInt32.class));
      }
    }
  }

  private static GraphDef model() {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Ops init = tf.withInitScope();
      Variable<TFloat32> w =
          tf.withName("w")
              .variable(
                  init.random.randomUniform(
                      init.array(2), TFloat32.class, RandomUniform.seed(7L).seed2(11L)));
      Variable<TInt64> steps = tf.withName("steps").variable(tf.constant(0L));
      Operand<TFloat32> gradient = tf.math.sub(w, tf.array(3f, -1f));
      tf.withControlDependencies(
              tf.train.applyGradientDescent(w, tf.constant(0.25f), gradient),
              tf.assignAdd(steps, tf.constant(1L)))
          .withName("step")
          .noOp();
      return graph.toGraphDef();
    }
  }

  private static void show(String label, Session session) {
    try (Result result = session.runner().fetch("w").fetch("steps").run()) {
      print(label, result);
    }
  }

  private static Signature addToTotal(Ops tf) {
    Operand<TInt32> amount = tf.placeholder(TInt32.class);
    VarHandleOp total = tf.varHandleOp(TInt32.class, Shape.scalar(), VarHandleOp.sharedName("n"));
    Operand<TInt32> sum =
        tf.withControlDependencies(tf.assignAddVariableOp(total, amount))
            .readVariableOp(total, TInt32.class);
    return Signature.builder().input("amount", amount).output("total", sum).build();
  }
}
