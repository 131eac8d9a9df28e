package io.tare.op.custom;

import io.tare.internal.Callbacks;
import java.util.Objects;

/**
 * Supplies ops that Tare lacks, to every graph and model of the process. Register an op before
 * loading a model that needs it.
 *
 * <pre>{@code
 * CustomOps.register("Shout", (node, inputs) -> {
 *   String text = ((TString) inputs.get(0)).getObject();
 *   return List.of(TString.scalarOf(text.toUpperCase(Locale.ROOT)));
 * });
 * }</pre>
 */
public final class CustomOps {
  private CustomOps() {}

  /**
   * Registers one op for all nodes of that name. Tare never closes it.
   *
   * @throws IllegalArgumentException if Tare has an op of that name, or one is registered
   */
  // The method reference hides an AutoCloseable op's close(), which a session would call.
  @SuppressWarnings("UnnecessaryMethodReference")
  public static void register(String name, CustomOp op) {
    Objects.requireNonNull(op, "op");
    registerPerNode(name, node -> op::compute);
  }

  /**
   * Like {@link #register}, for an op that keeps state: each node of each session gets its own.
   *
   * @throws IllegalArgumentException if Tare has an op of that name, or one is registered
   */
  public static void registerPerNode(String name, CustomOp.Factory factory) {
    if (name.isEmpty()) {
      throw new IllegalArgumentException("an op's name must not be empty");
    }
    Callbacks.register(name, Objects.requireNonNull(factory, "factory"));
  }

  /**
   * Removes an op, so that runs which need it fail. State that it made is still closed with its
   * session.
   *
   * @return whether it was registered
   */
  public static boolean remove(String name) {
    return Callbacks.remove(name);
  }
}
