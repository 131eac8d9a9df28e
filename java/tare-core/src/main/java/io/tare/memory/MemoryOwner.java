package io.tare.memory;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;

/**
 * An owner of native memory: the process, a model, a graph, a session or a scope. Its figures
 * include its children's.
 *
 * @param name such as {@code model 'ner'}, or {@code the session of Tagger.java:42}
 * @param count how many owners of this name are summed here
 * @param liveBytes what they hold now, their runs in progress included
 * @param peakBytes the most that any one of them has held
 * @param limitBytes the most that one of them may hold
 * @param bytesByKind the live bytes as weights, tables, activations, tensors and so on
 * @param children the owners inside, the largest first
 */
public record MemoryOwner(
    String name,
    long count,
    long liveBytes,
    long peakBytes,
    OptionalLong limitBytes,
    Map<String, Long> bytesByKind,
    List<MemoryOwner> children) {
  /** Copies the collections. */
  public MemoryOwner {
    bytesByKind = Collections.unmodifiableMap(new LinkedHashMap<>(bytesByKind));
    children = List.copyOf(children);
  }
}
