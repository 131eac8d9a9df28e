package io.tare;

import io.tare.op.Ops;
import io.tare.types.TFloat32;

/** The model {@code sum = input + one}, with a session on it. */
final class Increment implements AutoCloseable {
  final Graph graph = new Graph();
  final Ops tf = Ops.create(graph);
  final Session session;

  Increment() {
    tf.withName("sum")
        .math
        .add(tf.withName("input").placeholder(TFloat32.class), tf.withName("one").constant(1f));
    session = new Session(graph);
  }

  Result run(Tensor input) {
    return session.runner().feed("input", input).fetch("sum").run();
  }

  float apply(float value) {
    try (TFloat32 input = TFloat32.scalarOf(value);
        Result result = run(input)) {
      return ((TFloat32) result.get(0)).getFloat();
    }
  }

  @Override
  public void close() {
    session.close();
    graph.close();
  }
}
