package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static io.tare.ServedModel.answeringVersion;
import static io.tare.ServedModel.failureOf;
import static io.tare.ServedModel.ids;
import static io.tare.ServedModel.length;
import static io.tare.ServedModel.output;
import static io.tare.ServedModel.waitUntil;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.model.CallEvent.Outcome;
import io.tare.model.DeadlineExceededException;
import io.tare.model.ManagedModel;
import io.tare.model.ModelLoadException;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.model.ModelStatus;
import io.tare.model.ModelUnavailableException;
import io.tare.model.OverloadedException;
import io.tare.model.RequestTooLargeException;
import io.tare.types.TBool;
import io.tare.types.TFloat32;
import io.tare.types.TInt64;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Consumer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class ManagedCallsTest {
  private static final Duration SHORT = Duration.ofMillis(50);

  @TempDir Path root;
  private final Happenings happenings = new Happenings();
  private ModelRegistry registry;
  private Turnstile turnstile;
  private ModelOptions plain;
  private ModelOptions held;

  @BeforeEach
  void open() throws IOException {
    turnstile = new Turnstile();
    registry = ModelRegistry.builder().listener(happenings).build();
    plain = ModelOptions.at(ServedModel.write(root.resolve("plain"), 1));
    held =
        ModelOptions.at(ServedModel.write(root.resolve("held"), 1, 400, ServedModel.HELD))
            .warmUp(false);
  }

  @AfterEach
  void close() {
    turnstile.open();
    registry.close();
    turnstile.close();
  }

  @Test
  void aResultBelongsToTheCallersScopeButAModelLoadedForItDoesNot() {
    ManagedModel model = registry.register("m", plain.loading(ModelOptions.Loading.ON_DEMAND));
    TFloat32 y;
    try (TensorScope scope = TensorScope.open("request", 4096)) {
      y = output(model.call(ids(1, 2)), "y");
      assertEquals(8 + 8 + 4, scope.liveBytes());
      assertFails(
          RequestTooLargeException.class, () -> model.call(ids(new int[600])), "scope 'request'");
    }
    Failures.assertClosed(y::numBytes);
    assertEquals(1, answeringVersion(model));
    assertEquals(List.of("LOADED m 1"), happenings.events);
  }

  @Test
  void anAsyncCallHoldsItsInputsAndItsResultOutlivesTheScope() throws Exception {
    ManagedModel model = registry.register("m", held.maxConcurrentRuns(1));
    CompletableFuture<Result> first;
    CompletableFuture<Result> queued;
    try (TensorScope scope = TensorScope.open()) {
      first = model.callAsync("hold", length(1));
      queued = model.callAsync(ids(41));
    }
    turnstile.open();
    first.get().close();
    try (Result result = queued.get()) {
      assertEquals(42, output(result, "y").getFloat(0, 0));
    }
  }

  @Test
  void aSparseInputIsHeldToo() throws Exception {
    ManagedModel model = registry.register("m", ModelOptions.at(Models.path("sparse_input")));
    try (TensorScope scope = TensorScope.open();
        SavedModelBundle lease = model.lease()) {
      long width = lease.signatures().get(0).getInputs().get("counts").shape.get(1);
      TInt64 indices = TInt64.tensorOf(Shape.of(1, 2));
      Map<String, Tensor> inputs =
          Map.of(
              "counts",
              TFloat32.sparseTensorOf(
                  indices, TFloat32.vectorOf(2), TInt64.vectorOf(1, Math.max(1, width))));
      try (Result result = model.callAsync(inputs).get()) {
        assertEquals(lease.call(inputs).get(0), result.get(0));
      }
    }
  }

  @Test
  void aBadInputFailsAsInAPlainCallAndComesThroughTheFuture() {
    ManagedModel model = registry.register("m", plain);
    try (TensorScope scope = TensorScope.open()) {
      assertFails(IllegalArgumentException.class, () -> model.call("absent", ids(1)), "it has [");
      Map<String, Tensor> closed = TensorScope.tidy(() -> ids(1));
      closed.values().forEach(Tensor::close);
      failureOf(IllegalStateException.class, model.callAsync(closed));
      failureOf(
          IllegalArgumentException.class, model.callAsync(Collections.singletonMap("ids", null)));
      failureOf(DeadlineExceededException.class, model.callAsync("flat", ids(1), Duration.ZERO));
    }
    assertEquals(4, happenings.calls.size());
  }

  @Test
  void aDeadlineStopsAnEndlessLoopOrAHugeProductAndFreesItsMemory() {
    ManagedModel model = registry.register("m", plain.timeout(SHORT));
    long resting = registry.liveBytes();
    try (TensorScope scope = TensorScope.open()) {
      assertFails(
          DeadlineExceededException.class, () -> model.call("loop", forever()), "50.000 ms");
      assertFails(DeadlineExceededException.class, () -> model.call("square", length(6000, 6000)));
      assertEquals(resting, registry.liveBytes());
      Result result = model.call("spread", length(5), Duration.ofDays(1));
      assertEquals(5, output(result, "y").getFloat());
    }
  }

  @Test
  void cancellingAFutureOrALaterStageOrCompletingItStopsTheRun() {
    ManagedModel model = registry.register("m", plain);
    List<Consumer<CompletableFuture<Result>>> ways =
        List.of(
            call -> call.cancel(false),
            call -> call.thenApply(Result::size).thenApply(String::valueOf).cancel(true),
            call -> call.completeExceptionally(new TimeoutException()),
            call -> call.thenApply(Result::size).complete(0),
            call -> call.thenApply(Result::size).completeExceptionally(new TimeoutException()));
    for (Consumer<CompletableFuture<Result>> way : ways) {
      try (TensorScope scope = TensorScope.open()) {
        happenings.calls.clear();
        way.accept(model.callAsync("loop", forever()));
        waitUntil(() -> happenings.outcomes().equals(List.of(Outcome.CANCELLED)));
        assertEquals(0, model.status().runningCalls());
      }
    }
  }

  @Test
  void anInterruptStopsTheRunAndStaysSet() {
    ManagedModel model = registry.register("m", plain);
    Thread caller = Thread.currentThread();
    CompletableFuture<Void> interruption =
        CompletableFuture.runAsync(
            () -> {
              waitUntil(() -> model.status().runningCalls() == 1);
              caller.interrupt();
            });
    try (TensorScope scope = TensorScope.open()) {
      assertThrows(CancellationException.class, () -> model.call("loop", forever()));
    }
    assertTrue(Thread.interrupted());
    interruption.join();
    assertEquals(0, model.status().runningCalls());
  }

  @Test
  void theResultOfACancelledOrForgottenFutureIsFreed() throws Exception {
    ChildJvm.run(ManagedCallsTest.class, "abandonResults", "-Dmodel=" + plain.location());
  }

  static void abandonResults() throws InterruptedException {
    try (ModelRegistry registry = ModelRegistry.builder().build()) {
      ManagedModel model = registry.register("m", ModelOptions.at(System.getProperty("model")));
      for (int round = 0; round < 300; round++) {
        CompletableFuture<Result> call = TensorScope.tidy(() -> model.callAsync(ids(1)));
        LockSupport.parkNanos(round * 1000L);
        if (!call.cancel(false)) {
          call.join().close();
        }
      }
      waitUntil(() -> NativeMemory.stats().liveTensors() == 0);
      assertEquals(0, NativeMemory.stats().reclaimedLeaks());

      TensorScope.tidy(() -> assertEquals(2, model.callAsync(ids(1)).join().size()));
      Garbage.collectUntil(() -> NativeMemory.stats().liveTensors() == 0);
    }
  }

  @Test
  void aFullQueueRefusesAtOnceAndACallThatLeavesItMakesRoom() throws Exception {
    ManagedModel model = registry.register("m", held.maxConcurrentRuns(1).maxQueuedCalls(1));
    try (TensorScope scope = TensorScope.open()) {
      CompletableFuture<Result> running = model.callAsync("hold", length(1));
      assertFails(
          DeadlineExceededException.class,
          () -> model.call("spread", length(1), SHORT),
          "still in the queue");
      CompletableFuture<Result> queued = model.callAsync(ids(1));
      CompletableFuture<Result> refused = model.callAsync(ids(1));
      assertTrue(refused.isDone());
      assertMentions(failureOf(OverloadedException.class, refused).getMessage(), "queue is full");
      assertEquals(1, model.status().queuedCalls());
      turnstile.open();
      running.get().close();
      queued.get().close();
    }
    assertEquals(
        List.of(Outcome.OK, Outcome.OK, Outcome.OVERLOADED, Outcome.DEADLINE_EXCEEDED),
        happenings.outcomes());
  }

  @Test
  void aCallThatIsShortOfMemoryWaitsUnlessItCouldNeverFit() throws Exception {
    ManagedModel model = registry.register("m", held.memoryLimit(5 << 20));
    try (TensorScope scope = TensorScope.open()) {
      CompletableFuture<Result> running = model.callAsync("hold", length(400_000));
      turnstile.awaitArrivals(1);
      assertFails(
          RequestTooLargeException.class,
          () -> model.call("spread", length(1 << 30)),
          "node 'ones'",
          "4.0 GiB");
      CompletableFuture<Result> waiting = model.callAsync("spread", length(1 << 20));
      waitUntil(() -> model.status().queuedCalls() == 1);
      turnstile.open();
      running.get().close();
      try (Result result = waiting.get()) {
        assertEquals(1 << 20, output(result, "y").getFloat());
      }
      // Neither of its two tensors is over the limit, so only a run by itself can tell.
      ManagedModel other = registry.register("other", plain.memoryLimit(5 << 20));
      assertFails(RequestTooLargeException.class, () -> other.call("square", length(900, 900)));
    }
  }

  @Test
  void aCallThatWritesStateIsNotRepeatedWhenItIsShortOfMemory() throws Exception {
    Path folder = ServedModel.write(root.resolve("store"), 1, 400, List.of("hold", "store"));
    ManagedModel model =
        registry.register("m", ModelOptions.at(folder).warmUp(false).memoryLimit(5 << 20));
    try (TensorScope scope = TensorScope.open()) {
      CompletableFuture<Result> running = model.callAsync("hold", length(400_000));
      turnstile.awaitArrivals(1);
      long refusals = NativeMemory.refusals();
      CompletableFuture<Result> writing = model.callAsync("store", length(1 << 20));
      assertMentions(failureOf(OverloadedException.class, writing).getMessage(), "writes state");
      assertEquals(refusals + 1, NativeMemory.refusals());
      turnstile.open();
      running.get().close();
      assertEquals(1 << 20, output(model.call("store", length(1 << 20)), "y").getFloat());
    }
  }

  @Test
  void aWarmUpThatWouldWaitForAnotherModelsCallIsToldToLeaseIt() {
    ManagedModel other = registry.register("other", plain.loading(ModelOptions.Loading.ON_DEMAND));
    assertFails(
        ModelLoadException.class,
        () -> registry.register("m", plain.warmUp(model -> other.call(ids(1)))),
        "model 'other'",
        "lease()");
    assertFails(
        ModelLoadException.class,
        () -> registry.register("m", plain.warmUp(model -> other.callAsync(ids(1)).join())),
        "model 'other'",
        "lease()");
    assertEquals(1, answeringVersion(other));
    registry.register("m", plain.warmUp(model -> other.lease().close()));
  }

  @Test
  void aCallbackMayCallTheModelAgain() throws Exception {
    ManagedModel model = registry.register("m", held.maxConcurrentRuns(1));
    CompletableFuture<Integer> nested =
        TensorScope.tidy(() -> model.callAsync("hold", length(1)))
            .thenAccept(Result::close)
            .thenApply(closed -> answeringVersion(model));
    turnstile.open();
    assertEquals(1, nested.get(60, TimeUnit.SECONDS));
  }

  @Test
  void aCloseRefusesNewCallsAndFinishesThoseThatItAccepted() throws Exception {
    ManagedModel model = registry.register("m", held.maxConcurrentRuns(1));
    try (TensorScope scope = TensorScope.open()) {
      List<CompletableFuture<Result>> accepted =
          List.of(model.callAsync("hold", length(1)), model.callAsync(ids(1)));
      CompletableFuture<Void> closing = CompletableFuture.runAsync(registry::close);
      waitUntil(() -> model.status().state() == ModelStatus.State.CLOSED);
      assertFails(ModelUnavailableException.class, () -> model.call(ids(1)), "has been closed");
      assertFails(ModelUnavailableException.class, model::lease, "has been closed");
      turnstile.open();
      closing.get();
      accepted.forEach(call -> call.join().close());
    }
    assertFails(ModelUnavailableException.class, model::reload, "has been closed");
    assertFails(IllegalStateException.class, () -> registry.register("late", plain), "closed");
  }

  @Test
  void aCloseStopsWhatOutlastsTheDrainTimeout() {
    try (TensorScope scope = TensorScope.open()) {
      List<CompletableFuture<Result>> calls;
      try (ModelRegistry hasty = ModelRegistry.builder().drainTimeout(Duration.ZERO).build()) {
        ManagedModel model = hasty.register("m", plain.maxConcurrentRuns(1));
        calls = List.of(model.callAsync("loop", forever()), model.callAsync("loop", forever()));
      }
      calls.forEach(call -> failureOf(ModelUnavailableException.class, call));
    }
  }

  private static Map<String, Tensor> forever() {
    return Map.of("go", TBool.scalarOf(true));
  }
}
