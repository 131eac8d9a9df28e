package io.tare;

import io.tare.internal.Profiles;
import io.tare.memory.RunProfile;
import io.tare.proto.RunMetadata;
import java.util.Collections;
import java.util.Iterator;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The tensors that a run fetched, in the order in which they were asked for.
 *
 * <p>Closing the result closes them all. Closing each of them instead is just as good: the result
 * itself holds no native memory, and dropping it leaves its tensors open.
 */
public final class Result implements AutoCloseable, Iterable<Map.Entry<String, Tensor>> {
  private final Map<String, Integer> positions;
  private final Tensor[] tensors;
  private final @Nullable RunMetadata metadata;
  private final @Nullable RunProfile profile;
  private volatile boolean closed;

  Result(Map<String, Integer> positions, Tensor[] tensors) {
    this(positions, tensors, null, null);
  }

  Result(
      Map<String, Integer> positions,
      Tensor[] tensors,
      @Nullable RunMetadata metadata,
      @Nullable RunProfile profile) {
    this.profile = profile;
    this.positions = positions;
    this.tensors = tensors;
    this.metadata = metadata;
  }

  /** Returns the tensor of the fetch at that position. */
  public Tensor get(int index) {
    requireOpen();
    if (index < 0 || index >= tensors.length) {
      throw new IndexOutOfBoundsException(
          "no tensor at position " + index + "; the run fetched " + keySet());
    }
    return tensors[index];
  }

  /** Returns the tensor that was fetched under that key, if any. */
  public Optional<Tensor> get(String key) {
    requireOpen();
    Integer position = positions.get(key);
    return position == null ? Optional.empty() : Optional.of(tensors[position]);
  }

  /** Returns how many tensors were fetched. */
  public int size() {
    return tensors.length;
  }

  /** Returns the keys, in order. */
  public Set<String> keySet() {
    return Collections.unmodifiableSet(positions.keySet());
  }

  /** Returns whether a tensor was fetched under that key. */
  public boolean containsKey(String key) {
    return positions.containsKey(key);
  }

  /** Returns the run's metadata, if it was asked for. */
  public Optional<RunMetadata> getMetadata() {
    return Optional.ofNullable(profile == null ? metadata : Profiles.toMetadata(profile));
  }

  /** Returns the run's time and memory by node, if it was profiled. It outlives the tensors. */
  public Optional<RunProfile> getProfile() {
    return Optional.ofNullable(profile);
  }

  @Override
  public Iterator<Map.Entry<String, Tensor>> iterator() {
    requireOpen();
    Iterator<Map.Entry<String, Integer>> keys = positions.entrySet().iterator();
    return new Iterator<>() {
      @Override
      public boolean hasNext() {
        return keys.hasNext();
      }

      @Override
      public Map.Entry<String, Tensor> next() {
        Map.Entry<String, Integer> key = keys.next();
        return Map.entry(key.getKey(), tensors[key.getValue()]);
      }
    };
  }

  /** Closes every tensor. Closing twice is harmless. */
  @Override
  public void close() {
    closed = true;
    for (Tensor tensor : tensors) {
      tensor.close();
    }
  }

  private void requireOpen() {
    if (closed) {
      throw new IllegalStateException("the result has been closed");
    }
  }
}
