package io.tare.op.custom;

import io.tare.Tensor;
import java.util.List;

/**
 * The code of an op that Tare lacks. {@link CustomOps} registers it.
 *
 * <p>It runs on the thread that called the model, so concurrent calls run it at once.
 */
@FunctionalInterface
public interface CustomOp {
  /**
   * Computes a node's outputs.
   *
   * <p>The inputs, and every tensor and eager session that this makes on its thread, are charged to
   * the run and closed afterwards. The outputs may be any of those, or tensors that the op keeps,
   * which are copied.
   *
   * @param inputs the node's inputs in order, with lists spelt out
   * @return the node's outputs in order, with lists spelt out
   * @throws Exception anything; the run then throws a {@link
   *     io.tare.exceptions.TensorFlowException} that names the node and has this as its cause
   */
  List<? extends Tensor> compute(CustomNode node, List<Tensor> inputs) throws Exception;

  /** Makes the op for one node of one session, for ops that keep state. */
  @FunctionalInterface
  interface Factory {
    /**
     * Called at the node's first run, outside any {@link io.tare.memory.TensorScope}. If the op is
     * {@link AutoCloseable}, it is closed with the session or the model.
     */
    CustomOp create(CustomNode node) throws Exception;
  }
}
