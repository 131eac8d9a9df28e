package io.tare.examples.leaks;

import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import java.util.ArrayList;
import java.util.List;

/** Scores a request by the sum of its squares. Every method but the first leaks on purpose. */
final class Scorer implements AutoCloseable {
  private final Graph graph = new Graph();
  private final Ops tf = Ops.create(graph);
  private final Operand<TFloat32> features = tf.placeholder(TFloat32.class);
  private final Operand<TFloat32> score = tf.sum(tf.math.square(features), tf.constant(0));
  private final Session session = new Session(graph);
  private final List<TFloat32> history = new ArrayList<>();

  float score(float[] request) {
    return TensorScope.tidy(() -> valueOf(runner(TFloat32.vectorOf(request)).fetch(score).run()));
  }

  float scoreAndForget(float[] request) {
    try (TFloat32 input = TFloat32.vectorOf(request)) {
      return valueOf(runner(input).fetch(score).run()); // Fault: nothing closes the result.
    }
  }

  float scoreAndRemember(float[] request) {
    TFloat32 input = TFloat32.vectorOf(request); // Fault: the history grows without end.
    history.add(input);
    try (Result result = runner(input).fetch(score).run()) {
      return valueOf(result);
    }
  }

  float scoreAndScale(float[] request, float factor) {
    Operand<TFloat32> scaled = tf.math.mul(score, tf.constant(factor)); // Fault: two more nodes.
    try (TFloat32 input = TFloat32.vectorOf(request);
        Result result = runner(input).fetch(scaled).run()) {
      return valueOf(result);
    }
  }

  @Override
  public void close() {
    history.forEach(TFloat32::close);
    session.close();
    graph.close();
  }

  private Session.Runner runner(TFloat32 input) {
    return session.runner().feed(features, input);
  }

  private static float valueOf(Result result) {
    return ((TFloat32) result.get(0)).getFloat();
  }
}
