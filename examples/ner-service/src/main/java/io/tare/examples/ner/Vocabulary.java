package io.tare.examples.ner;

import java.text.Normalizer;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Turns words into the integers that the graph takes, as {@code training/features.py} does. */
final class Vocabulary {
  private static final int UNKNOWN_WORD = 0;
  private static final int UNKNOWN_CHARACTER = 1;
  private static final int CHARACTERS = 128;
  private static final int WORD_LENGTH = 16;
  // Normalising takes quadratic time in a run of accents, and no known word is this long.
  private static final int FOLDED_LENGTH = 64;
  private static final Pattern ACCENT = Pattern.compile("\\p{M}");
  private static final List<Pattern> CASINGS =
      Stream.of(
              "\\p{N}.*",
              "\\p{Lu}\\.?",
              "[\\p{Lu}.]+",
              "\\p{Lu}\\P{Lu}+",
              ".*\\p{Lu}.*",
              "\\p{L}.*")
          .map(Pattern::compile)
          .toList();

  /** One word as the graph sees it. {@code spelling} holds a character id in each char. */
  record Features(int wordId, int casingId, String spelling) {}

  private final Map<String, Integer> ids = new HashMap<>();

  Vocabulary(List<String> words) {
    for (int id = 0; id < words.size(); id++) {
      ids.put(words.get(id), id);
    }
  }

  Features features(String word) {
    String folded = fold(word);
    return new Features(wordId(folded), casingId(folded), spelling(folded));
  }

  /** Drops accents and straightens quotes. */
  private static String fold(String word) {
    String head = word.substring(0, Math.min(word.length(), FOLDED_LENGTH));
    String bare = ACCENT.matcher(Normalizer.normalize(head, Normalizer.Form.NFD)).replaceAll("");
    return bare.replace('‘', '\'').replace('’', '\'').replace('“', '"').replace('”', '"');
  }

  private int wordId(String folded) {
    Integer exact = ids.get(folded);
    if (exact != null) {
      return exact;
    }
    String stem = folded.endsWith(".") ? folded.substring(0, folded.length() - 1) : folded;
    return ids.getOrDefault(stem, ids.getOrDefault(stem.toLowerCase(Locale.ROOT), UNKNOWN_WORD));
  }

  private static int casingId(String folded) {
    int id = 0;
    while (id < CASINGS.size() && !CASINGS.get(id).matcher(folded).matches()) {
      id++;
    }
    return id;
  }

  private static String spelling(String folded) {
    StringBuilder spelling = new StringBuilder();
    folded
        .codePoints()
        .limit(WORD_LENGTH)
        .forEach(code -> spelling.appendCodePoint(code < CHARACTERS ? code : UNKNOWN_CHARACTER));
    return spelling.toString();
  }
}
