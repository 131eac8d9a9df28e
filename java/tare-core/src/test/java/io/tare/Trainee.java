package io.tare;

import io.tare.op.Op;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.op.core.VarHandleOp;
import io.tare.op.core.Variable;
import io.tare.types.TFloat32;
import org.tensorflow.ndarray.Shape;

/** A built graph, {@code y = x * scale + bias}, with a variable of each kind. */
final class Trainee implements AutoCloseable {
  final Graph graph = new Graph();
  final Session session = new Session(graph);
  final Ops tf = Ops.create(graph);
  final SessionFunction function;
  private final Op doubleScale;
  private final Op raiseBias;

  /** The bias starts at 1. */
  Trainee(float... initialScale) {
    Ops init = tf.withInitScope();
    Variable<TFloat32> scale =
        init.withName("scale").variable(Shape.of(initialScale.length), TFloat32.class);
    init.assign(scale, init.constant(initialScale));
    VarHandleOp bias = init.withName("bias").varHandleOp(TFloat32.class, Shape.scalar());
    init.assignVariableOp(bias, init.constant(1f));
    Placeholder<TFloat32> x = tf.placeholder(TFloat32.class);
    Operand<TFloat32> y =
        tf.math.add(tf.math.mul(x, scale), tf.readVariableOp(bias, TFloat32.class));
    function = session.function(Signature.builder().input("x", x).output("y", y).build());
    doubleScale = tf.assign(scale, tf.math.add(scale, scale));
    raiseBias = tf.assignAddVariableOp(bias, tf.constant(1f));
  }

  void train() {
    session.run(doubleScale);
    session.run(raiseBias);
  }

  float[] answer() {
    return Models.apply(function, 1);
  }

  @Override
  public void close() {
    session.close();
    graph.close();
  }
}
