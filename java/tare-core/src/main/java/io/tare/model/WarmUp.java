package io.tare.model;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.tare.SavedModelBundle;
import io.tare.SessionFunction;
import io.tare.Signature;
import io.tare.Tensor;
import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.exceptions.TensorFlowException;
import io.tare.internal.Calls;
import io.tare.internal.Cancellation;
import io.tare.internal.RawOps;
import io.tare.memory.TensorScope;
import io.tare.proto.TensorProto;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Future;

/** Calls a version before it serves, so that its first caller pays for nothing that is lazy. */
final class WarmUp {
  /** Zeros may send a loop round for ever. */
  private static final long MADE_UP_NANOS = SECONDS.toNanos(5);

  private static final long RECORDED_NANOS = SECONDS.toNanos(60);

  private final ModelOptions options;
  private final Threads threads;
  private final List<WarmUpFile.Request> recorded;

  WarmUp(ModelOptions options, ModelLocation files, Threads threads) {
    this.options = options;
    this.threads = threads;
    boolean readsFile = options.warmsUp && options.ownWarmUp == null;
    this.recorded = readsFile ? WarmUpFile.read(files) : List.of();
  }

  void run(SavedModelBundle bundle, Set<String> repeatable) {
    if (!options.warmsUp) {
      return;
    }
    if (options.ownWarmUp != null) {
      try (TensorScope scope = TensorScope.open();
          SavedModelBundle lease = bundle.share()) {
        options.ownWarmUp.accept(lease);
      }
    } else if (recorded.isEmpty()) {
      repeatable.forEach(key -> tryZeros(bundle.function(key)));
    } else {
      // These requests came with the model, so a path in one is not the caller's choice.
      Calls.trustFeeds(bundle.session(), false);
      for (int at = 0; at < recorded.size(); at++) {
        replay(bundle, at);
      }
      Calls.trustFeeds(bundle.session(), true);
    }
  }

  private void replay(SavedModelBundle bundle, int at) {
    WarmUpFile.Request request = recorded.get(at);
    try {
      call(bundle.function(request.signature()), request.inputs(), RECORDED_NANOS);
    } catch (TFResourceExhaustedException mayFitAfterAll) {
      throw mayFitAfterAll;
    } catch (RuntimeException e) {
      throw new TensorFlowException(
          "request %d of %s failed: %s".formatted(at + 1, WarmUpFile.PATH, e.getMessage()), e);
    }
  }

  private void tryZeros(SessionFunction function) {
    try {
      Map<String, TensorProto> inputs = new HashMap<>();
      function.signature().getInputs().forEach((name, input) -> inputs.put(name, zeros(input)));
      call(function, inputs, MADE_UP_NANOS);
    } catch (RuntimeException notAValidInput) {
      // That says nothing about the version, and what ran before the failure is warm.
    }
  }

  /** A tensor's proto that lists no values stands for zeros, or empty strings. */
  private static TensorProto zeros(Signature.TensorDescription input) {
    TensorProto.Builder proto = TensorProto.newBuilder().setDtype(input.dataType);
    for (int axis = 0; axis < input.shape.numDimensions(); axis++) {
      long size = input.shape.get(axis);
      proto.getTensorShapeBuilder().addDimBuilder().setSize(size < 0 ? 1 : size);
    }
    return proto.build();
  }

  private void call(SessionFunction function, Map<String, TensorProto> protos, long nanos) {
    try (TensorScope scope = TensorScope.open();
        RawOps ops = new RawOps();
        Cancellation cancellation = new Cancellation()) {
      Map<String, Tensor> inputs = new HashMap<>();
      protos.forEach((name, proto) -> inputs.put(name, ops.parse(proto)));
      Future<?> deadline = threads.after(nanos, cancellation::cancel);
      try {
        cancellation.call(function, inputs).close();
      } finally {
        deadline.cancel(false);
      }
    }
  }
}
