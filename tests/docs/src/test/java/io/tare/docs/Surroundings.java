package io.tare.docs;

import io.tare.Graph;
import io.tare.SavedModelBundle;
import io.tare.Session;
import io.tare.Tensor;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.tensorflow.ndarray.Shape;

/**
 * The variables that a sample may use without declaring them. Its statements become {@link #run}.
 */
public abstract class Surroundings implements AutoCloseable {
  /** Takes {@link #x}, and gives {@code y}. */
  protected final SavedModelBundle model = SavedModelBundle.load("tests/models/v2_counter");

  protected final TFloat32 x = TFloat32.vectorOf(1, 2, 3);

  /** Has the nodes {@code x} and {@code y}, and a variable. */
  protected final Graph graph = scaling();

  protected final Session session = new Session(graph);
  protected final ExecutorService pool = Executors.newSingleThreadExecutor();

  /** For {@code tests/models/training_keras2}. */
  protected final List<Map<String, Tensor>> batches =
      List.of(Map.of("x", TFloat32.tensorOf(Shape.of(2, 32)), "labels", TInt32.vectorOf(0, 2)));

  protected Surroundings() {}

  protected abstract void run() throws Exception;

  private static Graph scaling() {
    Graph graph = new Graph();
    Ops tf = Ops.create(graph);
    var x = tf.withName("x").placeholder(TFloat32.class);
    tf.withName("y").math.mul(x, tf.variable(tf.constant(2f)));
    return graph;
  }

  @Override
  public void close() {
    pool.shutdown();
    batches.forEach(batch -> batch.values().forEach(Tensor::close));
    session.close();
    graph.close();
    x.close();
    model.close();
  }
}
