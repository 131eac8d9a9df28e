package io.tare.model;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Joins concurrent calls along their first axis, runs them as one, and gives each its own rows.
 * This is right for a model whose rows don't affect each other. It is immutable.
 *
 * <p>Calls are joined if they agree in signature, input names, types, and shapes after the first
 * axis. A signature is never batched if it writes state, or has a sparse tensor or one without a
 * first axis of any size. If a batch fails, its calls are run one by one.
 */
public final class Batching {
  final int maxRows;
  final long maxWaitNanos;
  private final @Nullable Double padding;
  private final Map<String, Double> paddingByInput;

  private Batching(
      int maxRows, long maxWaitNanos, @Nullable Double padding, Map<String, Double> byInput) {
    this.maxRows = maxRows;
    this.maxWaitNanos = maxWaitNanos;
    this.padding = padding;
    this.paddingByInput = byInput;
  }

  /**
   * Batches without padding.
   *
   * @param maxRows the most rows in a batch; a call that has as many runs by itself
   * @param maxWait how long a call waits for others; with zero, only those are joined that are
   *     waiting anyway
   */
  public static Batching of(int maxRows, Duration maxWait) {
    if (maxRows < 1 || maxWait.isNegative()) {
      throw new IllegalArgumentException(
          "a batch needs at least 1 row and a wait that is not negative, but has %d and %s"
              .formatted(maxRows, maxWait));
    }
    return new Batching(maxRows, ModelOptions.nanos(maxWait), null, Map.of());
  }

  /**
   * Also joins inputs of different lengths, on the axes whose size the signature leaves open. The
   * shorter get this value at their end, or empty strings. The model must ignore the padding, as it
   * does when an attention mask is padded with 0.
   *
   * <p>An output is cut back to each call's own length on the same axis, if the signature leaves
   * that axis open and it has the padded length. The first such calls are also run alone, to see
   * that the match is no chance. Any other output is given as it is.
   */
  public Batching padWith(double value) {
    return new Batching(maxRows, maxWaitNanos, value, paddingByInput);
  }

  /**
   * Like {@link #padWith(double)}, for one input. It overrides the value for all. A version that
   * has no such input is refused, unless it is pinned.
   */
  public Batching padWith(String input, double value) {
    Map<String, Double> byInput = new HashMap<>(paddingByInput);
    byInput.put(Objects.requireNonNull(input, "input"), value);
    return new Batching(maxRows, maxWaitNanos, padding, byInput);
  }

  Set<String> namedInputs() {
    return paddingByInput.keySet();
  }

  /** Null if the input is not padded. */
  @Nullable Double paddingOf(String input) {
    return paddingByInput.getOrDefault(input, padding);
  }
}
