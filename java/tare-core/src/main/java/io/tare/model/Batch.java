package io.tare.model;

import io.tare.Result;
import io.tare.SessionFunction;
import io.tare.Signature;
import io.tare.Signature.TensorDescription;
import io.tare.Tensor;
import io.tare.internal.Calls;
import io.tare.internal.Cancellation;
import io.tare.internal.RawOps;
import io.tare.memory.TensorScope;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/** The calls of one run: chooses them, joins their inputs, and splits the outputs among them. */
final class Batch {
  /** Choosing happens under the lock, so it looks no further into a long queue. */
  private static final int BATCHES_LOOKED_AT = 8;

  final List<Call> calls = new ArrayList<>();
  private final @Nullable Batching batching;
  private long rows;
  private boolean isFull;

  private Batch(@Nullable Batching batching) {
    this.batching = batching;
  }

  /** The first call that waits, and those nearest in size of the later ones that can join it. */
  static Batch gather(Deque<Call> waiting, Version version, @Nullable Batching batching) {
    Call first = waiting.getFirst();
    Batch batch = new Batch(batching);
    Signature signature = version.signature(first.signature);
    List<Object> layout =
        batching != null && signature != null && isBatchable(signature, version)
            ? layout(first, signature, batching)
            : List.of();
    if (batching == null || signature == null || layout.isEmpty()) {
      batch.calls.add(first);
      batch.isFull = true;
      return batch;
    }
    List<Call> suitable = new ArrayList<>();
    for (Call call : waiting) {
      if (call.signature.equals(first.signature)
          && layout(call, signature, batching).equals(layout)) {
        suitable.add(call);
      }
      if (suitable.size() >= (long) BATCHES_LOOKED_AT * batching.maxRows) {
        break;
      }
    }
    batch.isFull = suitable.stream().mapToLong(Batch::rows).sum() >= batching.maxRows;
    // Padding costs as much as data. The sort is stable, so the oldest call is never passed over.
    long width = width(first);
    suitable.sort(Comparator.comparingLong(call -> Math.abs(width(call) - width)));
    for (Call call : suitable) {
      if (batch.rows + rows(call) <= batching.maxRows) {
        batch.calls.add(call);
        batch.rows += rows(call);
      }
    }
    return batch;
  }

  boolean isFull() {
    return isFull;
  }

  long maxWaitNanos() {
    return batching == null ? 0 : batching.maxWaitNanos;
  }

  /** Gives each call's result, in its caller's scope. If this throws, nothing is left open. */
  List<Result> execute(Version version, Cancellation cancellation) {
    Call first = calls.get(0);
    SessionFunction function = version.function(first.signature);
    if (calls.size() == 1) {
      return List.of(first.caller.act(() -> cancellation.call(function, first.inputs)));
    }
    List<Tensor> given = new ArrayList<>();
    try (TensorScope scope = TensorScope.open("a batch");
        RawOps ops = new RawOps()) {
      Map<String, Tensor> joined = new HashMap<>();
      first.inputs.keySet().forEach(name -> joined.put(name, join(name, ops)));
      Result whole = cancellation.call(function, joined);
      requireRows(whole, function.signature(), version);
      List<Result> results = new ArrayList<>();
      long row = 0;
      for (Call call : calls) {
        Map<String, Tensor> own = new LinkedHashMap<>();
        List<Cuts.Cut> cuts = new ArrayList<>();
        for (Map.Entry<String, Tensor> output : whole) {
          long[] shape = ownShape(call, output, function.signature(), joined, version, cuts);
          long firstRow = row;
          Tensor part = call.caller.act(() -> ops.slice(output.getValue(), firstRow, shape));
          given.add(part);
          own.put(output.getKey(), part);
        }
        version.cuts.confirm(cuts, () -> cancellation.call(function, call.inputs));
        results.add(Calls.result(own));
        row += rows(call);
      }
      return results;
    } catch (Throwable e) {
      given.forEach(Tensor::close);
      throw e;
    }
  }

  private Tensor join(String input, RawOps ops) {
    List<Tensor> parts = calls.stream().map(call -> input(call, input)).toList();
    long[] shape = new long[parts.get(0).rank()];
    for (Tensor part : parts) {
      for (int axis = 1; axis < shape.length; axis++) {
        shape[axis] = Math.max(shape[axis], part.shape().get(axis));
      }
    }
    return ops.join(parts, shape, Objects.requireNonNullElse(padding(input), 0.0));
  }

  private void requireRows(Result whole, Signature signature, Version version) {
    for (Map.Entry<String, Tensor> output : whole) {
      Tensor tensor = output.getValue();
      if (tensor.isSparse() || tensor.rank() == 0 || tensor.shape().get(0) != rows) {
        String why =
            "signature '%s' of model '%s' is not batched: its output '%s' has shape %s for %d rows"
                .formatted(
                    signature.key(), calls.get(0).model, output.getKey(), tensor.shape(), rows);
        if (version.unbatchable.add(signature.key())) {
          Listeners.warn(why);
        }
        throw new IllegalStateException(why);
      }
    }
  }

  /** The call's rows of an output, without what came of padding, which goes in {@code cuts}. */
  private long[] ownShape(
      Call call,
      Map.Entry<String, Tensor> output,
      Signature signature,
      Map<String, Tensor> joined,
      Version version,
      List<Cuts.Cut> cuts) {
    Shape whole = output.getValue().shape();
    long[] own = whole.asArray().clone();
    own[0] = rows(call);
    TensorDescription declared = signature.getOutputs().get(output.getKey());
    for (int axis = 1; axis < own.length; axis++) {
      long length = -1;
      for (Map.Entry<String, Tensor> input : joined.entrySet()) {
        Shape padded = input.getValue().shape();
        boolean follows =
            isOpen(declared, axis)
                && padding(input.getKey()) != null
                && isOpen(signature.getInputs().get(input.getKey()), axis)
                && axis < padded.numDimensions()
                && padded.get(axis) == whole.get(axis);
        if (follows) {
          long given = input(call, input.getKey()).shape().get(axis);
          if (length >= 0 && length != given) {
            throw new IllegalStateException("an output may follow either of two padded inputs");
          }
          length = given;
          own[axis] = given;
        }
      }
      Cuts.Axis place = new Cuts.Axis(signature.key(), output.getKey(), axis);
      if (length < 0) {
        version.cuts.noteStray(place);
      } else if (length != whole.get(axis)) {
        cuts.add(new Cuts.Cut(place, length));
      }
    }
    return own;
  }

  private @Nullable Double padding(String input) {
    return batching == null ? null : batching.paddingOf(input);
  }

  private static boolean isBatchable(Signature signature, Version version) {
    return version.isRepeatable(signature.key())
        && !version.unbatchable.contains(signature.key())
        && signature.getOutputs().values().stream().allMatch(output -> isOpen(output, 0));
  }

  /**
   * What calls must agree in to be joined, or nothing if this one runs by itself. Padded lengths
   * may differ, but not in which of them are equal, so padding never mends a faulty request.
   */
  private static List<Object> layout(Call call, Signature signature, Batching batching) {
    if (call.runsSingly || call.inputs.isEmpty()) {
      return List.of();
    }
    List<Object> layout = new ArrayList<>();
    List<Long> lengths = new ArrayList<>();
    long rows = -1;
    int found = 0;
    for (Map.Entry<String, TensorDescription> declared : signature.getInputs().entrySet()) {
      Tensor input = call.inputs.get(declared.getKey());
      if (input == null) {
        continue;
      }
      if (input.isSparse() || input.rank() == 0 || !isOpen(declared.getValue(), 0)) {
        return List.of();
      }
      Shape shape = input.shape();
      rows = found++ == 0 ? shape.get(0) : rows;
      if (shape.get(0) != rows || rows == 0 || rows >= batching.maxRows) {
        return List.of();
      }
      layout.add(declared.getKey());
      layout.add(input.dataType());
      boolean isPadded = batching.paddingOf(declared.getKey()) != null;
      for (int axis = 1; axis < shape.numDimensions(); axis++) {
        long size = shape.get(axis);
        if (isPadded && size > 0 && isOpen(declared.getValue(), axis)) {
          lengths.add(size);
          size = -1L - lengths.indexOf(size);
        }
        layout.add(size);
      }
    }
    return found == call.inputs.size() ? layout : List.of();
  }

  /** Whether the signature has the axis, and leaves its size open. */
  private static boolean isOpen(@Nullable TensorDescription tensor, int axis) {
    return tensor != null
        && (tensor.shape.isUnknown()
            || (axis < tensor.shape.numDimensions() && tensor.shape.get(axis) < 0));
  }

  private static long rows(Call call) {
    return call.inputs.values().iterator().next().shape().get(0);
  }

  /** The elements of one row of all its inputs. */
  private static long width(Call call) {
    long elements = 0;
    for (Tensor input : call.inputs.values()) {
      elements += input.size();
    }
    return elements / rows(call);
  }

  private static Tensor input(Call call, String name) {
    return Objects.requireNonNull(call.inputs.get(name));
  }
}
