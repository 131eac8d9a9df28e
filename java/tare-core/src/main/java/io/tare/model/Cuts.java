package io.tare.model;

import io.tare.Result;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * Which axes of a version's outputs may be cut back to a call's own length. A size that is not the
 * input's, such as a number of classes, is sometimes the padded length by chance. So a cut is made
 * only once a run without padding has shown it to be right.
 */
final class Cuts {
  /** An axis that has followed this many lengths is taken to follow all. */
  private static final int LENGTHS_THAT_PROVE = 8;

  record Axis(String signature, String output, int index) {}

  /** The shortening of an axis to a call's length. */
  record Cut(Axis axis, long length) {}

  private final Set<Axis> strays = ConcurrentHashMap.newKeySet();
  private final Map<Axis, Set<Long>> followed = new ConcurrentHashMap<>();

  /** The axis has been seen with a size that is no input's length. */
  void noteStray(Axis axis) {
    strays.add(axis);
  }

  /**
   * Throws unless one call's cuts are all right.
   *
   * @param alone runs the call by itself, which is done only if a cut is in doubt
   */
  void confirm(List<Cut> cuts, Supplier<Result> alone) {
    List<Cut> doubtful = new ArrayList<>();
    for (Cut cut : cuts) {
      Set<Long> lengths = followed.getOrDefault(cut.axis, Set.of());
      if (strays.contains(cut.axis)) {
        throw byChance();
      } else if (lengths.size() < LENGTHS_THAT_PROVE && !lengths.contains(cut.length)) {
        doubtful.add(cut);
      }
    }
    if (!doubtful.isEmpty()) {
      try (Result result = alone.get()) {
        doubtful.forEach(cut -> learn(cut, result));
      }
    }
  }

  private void learn(Cut cut, Result alone) {
    long[] shape = alone.get(cut.axis.output).orElseThrow().shape().asArray();
    if (cut.axis.index >= shape.length || shape[cut.axis.index] != cut.length) {
      strays.add(cut.axis);
      throw byChance();
    }
    followed.computeIfAbsent(cut.axis, axis -> ConcurrentHashMap.newKeySet()).add(cut.length);
  }

  private static IllegalStateException byChance() {
    return new IllegalStateException("an output has the padded length by chance");
  }
}
