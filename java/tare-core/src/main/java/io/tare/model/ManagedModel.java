package io.tare.model;

import io.tare.Result;
import io.tare.SavedModelBundle;
import io.tare.Signature;
import io.tare.Tensor;
import io.tare.internal.Caller;
import io.tare.internal.Calls;
import java.time.Duration;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;

/**
 * A model of a {@link ModelRegistry}, whichever of its versions is serving. Keep it for as long as
 * you like, and call it from any number of threads.
 *
 * <p>A call runs on a thread of the registry, and on one version from start to end. Besides what
 * {@link io.tare.SessionFunction#call(Map)} throws for a bad input, it can fail with:
 *
 * <ul>
 *   <li>{@link OverloadedException}, if the queue is full or other work holds the memory;
 *   <li>{@link RequestTooLargeException}, if it would not fit by itself;
 *   <li>{@link DeadlineExceededException}, if its timeout passes;
 *   <li>{@link ModelUnavailableException}, if no version loads or the model is closed.
 * </ul>
 */
public final class ManagedModel {
  final Versions versions;
  private final ModelOptions options;
  private final Dispatcher dispatcher;
  private final Listeners listeners;

  ManagedModel(
      String name,
      ModelOptions options,
      Dispatcher dispatcher,
      Budget budget,
      Listeners listeners) {
    this.versions = new Versions(name, options, dispatcher, budget, listeners);
    this.options = options;
    this.dispatcher = dispatcher;
    this.listeners = listeners;
  }

  /** Returns the name that it is registered under. */
  public String name() {
    return versions.name;
  }

  /** Returns the options that it was registered with. */
  public ModelOptions options() {
    return options;
  }

  /** Returns its state now. This loads nothing, and is cheap enough to poll. */
  public ModelStatus status() {
    return versions.status();
  }

  /** Calls {@code serving_default}, or the model's only signature. */
  public Result call(Map<String, ? extends Tensor> inputs) {
    return call(Signature.DEFAULT_KEY, inputs);
  }

  /**
   * Calls a signature, and waits. A virtual thread leaves its carrier meanwhile.
   *
   * @return the outputs, which belong to this thread's {@link io.tare.memory.TensorScope} if it has
   *     one, and are otherwise the caller's to close
   * @throws CancellationException if the thread is interrupted, which stops the run and stays set
   */
  public Result call(String signature, Map<String, ? extends Tensor> inputs) {
    return await(start(signature, inputs, options.timeoutNanos, false));
  }

  /** Like {@link #call(String, Map)}, with a timeout in place of the model's. */
  public Result call(String signature, Map<String, ? extends Tensor> inputs, Duration timeout) {
    return await(start(signature, inputs, remaining(timeout), false));
  }

  /** Like {@link #callAsync(String, Map)}, for {@code serving_default} or the only signature. */
  public CompletableFuture<Result> callAsync(Map<String, ? extends Tensor> inputs) {
    return callAsync(Signature.DEFAULT_KEY, inputs);
  }

  /**
   * Starts a call, without waiting. Every failure comes through the future.
   *
   * <p>The call holds the inputs' memory until it ends, so close them when you like, but don't
   * write to them. The result belongs to no scope: whoever takes it closes it.
   *
   * <p>Cancelling the future or a stage that depends on it, or completing either yourself as {@code
   * orTimeout} does, stops the run and frees its memory and its result.
   */
  public CompletableFuture<Result> callAsync(
      String signature, Map<String, ? extends Tensor> inputs) {
    return follow(start(signature, inputs, options.timeoutNanos, true));
  }

  /** Like {@link #callAsync(String, Map)}, with a timeout in place of the model's. */
  public CompletableFuture<Result> callAsync(
      String signature, Map<String, ? extends Tensor> inputs, Duration timeout) {
    return follow(start(signature, inputs, remaining(timeout), true));
  }

  /**
   * Returns the serving version as a bundle of the caller's own, after loading it if need be. The
   * version stays in memory until that is closed, even if another is swapped in. Runs on it count
   * against the memory limits, but pass by the queue, the timeout, batching and the listeners.
   *
   * @throws ModelUnavailableException if no version loads, or the model is closed
   * @throws OverloadedException if other work holds the room for the load
   */
  public SavedModelBundle lease() {
    return versions.lease();
  }

  /**
   * Loads the highest version, or the pinned one, afresh, and swaps it in. Calls go on meanwhile.
   *
   * @throws ModelLoadException if it is refused; the highest that loads is then serving
   */
  public void reload() {
    versions.reload();
  }

  /**
   * Swaps this version in, and keeps to it whatever others there are.
   *
   * @throws ModelLoadException if it is refused, which changes nothing
   */
  public void pin(long version) {
    versions.pin(OptionalLong.of(ModelOptions.checkVersion(version)));
  }

  /**
   * Lifts the pin, and swaps the highest version in.
   *
   * @throws ModelLoadException if that is refused; the pin is lifted all the same
   */
  public void unpin() {
    versions.pin(OptionalLong.empty());
  }

  @Override
  public String toString() {
    return versions.queue.subject;
  }

  private Call start(
      String signature, Map<String, ? extends Tensor> inputs, long timeoutNanos, boolean isAsync) {
    Call call =
        new Call(name(), Objects.requireNonNull(signature, "signature"), isAsync, listeners);
    try {
      if (dispatcher.threads.isLoader()) {
        // The call may have to wait for this load or for one behind it, and this load for the call.
        throw new IllegalStateException(
            "a listener or a warm-up can't call %s; load that first, and use lease()"
                .formatted(this));
      }
      if (timeoutNanos < 0) {
        throw new DeadlineExceededException(
            name(), "a call of " + this + " had no time left", null);
      }
      call.inputs = Calls.hold(inputs);
      dispatcher.locked(() -> versions.queue.add(call, timeoutNanos));
    } catch (RuntimeException refusal) {
      dispatcher.locked(call::end);
      call.releaseInputs();
      call.fail(refusal);
    }
    return call;
  }

  /** A timeout is often what is left of a deadline, so having none left is no misuse. */
  private static long remaining(Duration timeout) {
    return timeout.isNegative() || timeout.isZero() ? -1 : ModelOptions.nanos(timeout);
  }

  private Result await(Call call) {
    try {
      return call.answer.get();
    } catch (InterruptedException e) {
      stop(call, "interrupted");
      Thread.currentThread().interrupt();
      return Caller.await(call.answer);
    } catch (ExecutionException e) {
      return Caller.await(call.answer);
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The stage only watches.
  private CompletableFuture<Result> follow(Call call) {
    call.answer.whenComplete((result, failure) -> stop(call, "cancelled"));
    return call.answer;
  }

  private void stop(Call call, String how) {
    dispatcher.locked(
        () -> {
          if (!call.hasEnded) {
            versions.queue.stop(
                call, new CancellationException("a call of " + this + " was " + how));
          }
        });
  }
}
