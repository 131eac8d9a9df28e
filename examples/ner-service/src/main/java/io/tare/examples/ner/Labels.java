package io.tare.examples.ner;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * What a model's tags mean. {@code B-PER} begins a person's name, {@code I-PER} continues one, and
 * {@code O} is outside any name.
 */
final class Labels {
  private static final String OUTSIDE = "O";
  private static final Map<String, Entity.Type> TYPES =
      Map.of(
          "PER", Entity.Type.PERSON,
          "LOC", Entity.Type.PLACE,
          "ORG", Entity.Type.ORGANISATION,
          "MISC", Entity.Type.MISCELLANEOUS);

  private final List<String> labels;

  /** Takes the label of each tag, in the order of the model's scores. */
  Labels(List<String> labels) {
    for (String label : labels) {
      boolean isInName = label.startsWith("B-") || label.startsWith("I-");
      if (!label.equals(OUTSIDE) && !(isInName && TYPES.containsKey(label.substring(2)))) {
        throw new IllegalArgumentException(
            "The label '%s' is neither O, nor B- or I- before one of %s."
                .formatted(label, TYPES.keySet().stream().sorted().toList()));
      }
    }
    this.labels = List.copyOf(labels);
  }

  int size() {
    return labels.size();
  }

  /** Joins words into entities, given the tag of each. */
  List<Entity> entities(String text, List<Word> words, int[] tags) {
    List<Entity> entities = new ArrayList<>();
    int next = 0;
    while (next < tags.length) {
      int first = next++;
      String label = labels.get(tags[first]);
      Entity.Type type = label.equals(OUTSIDE) ? null : TYPES.get(label.substring(2));
      if (type != null) {
        String continuation = "I" + label.substring(1);
        while (next < tags.length && labels.get(tags[next]).equals(continuation)) {
          next++;
        }
        int start = words.get(first).start();
        int end = words.get(next - 1).end();
        entities.add(new Entity(text.substring(start, end), type, start, end));
      }
    }
    return entities;
  }
}
