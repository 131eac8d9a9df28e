package io.tare;

import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;

/** A model that fills two vectors of the length that it is fed, adds them and sums the result. */
final class Spread implements AutoCloseable {
  private final Graph graph = new Graph();
  final Session session = new Session(graph);

  Spread() {
    Ops tf = Ops.create(graph);
    Operand<TInt32> length = tf.withName("length").placeholder(TInt32.class);
    Operand<TFloat32> ones = tf.withName("ones").fill(length, tf.constant(1f));
    Operand<TFloat32> twos = tf.withName("twos").fill(length, tf.constant(2f));
    tf.withName("total").sum(tf.withName("threes").math.add(ones, twos), tf.constant(0));
  }

  Session.Runner runner(TInt32 length) {
    return session.runner().feed("length", length).fetch("total");
  }

  float total(int length) {
    try (TInt32 input = TInt32.vectorOf(length);
        Result result = runner(input).run()) {
      return ((TFloat32) result.get(0)).getFloat();
    }
  }

  @Override
  public void close() {
    session.close();
    graph.close();
  }
}
