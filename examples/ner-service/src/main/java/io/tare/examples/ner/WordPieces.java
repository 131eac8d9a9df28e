package io.tare.examples.ner;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * BERT's cased tokenizer, which keeps case and accents. Text that spells a special piece, such as
 * {@code [SEP]}, stays text.
 */
final class WordPieces {
  private static final int MAX_WORD_LENGTH = 100;
  private static final String SPACE = "\\t\\n\\r\\p{Z}";
  // These don't even part words: a name with a soft hyphen in it is one word.
  private static final String IGNORED = "[\\p{Cc}\\p{Cf}\\p{Co}\\p{Cs}\\x{FFFD}&&[^\\t\\n\\r]]";
  // Each punctuation mark, ASCII symbol and CJK ideograph is a word of its own.
  private static final String ALONE =
      "\\p{P}\\p{Punct}\\x{3400}-\\x{4DBF}\\x{4E00}-\\x{9FFF}\\x{F900}-\\x{FAFF}"
          + "\\x{20000}-\\x{2A6DF}\\x{2A700}-\\x{2CEAF}\\x{2F800}-\\x{2FA1F}";
  private static final String LETTER = "[^" + SPACE + ALONE + IGNORED + "]";
  private static final Pattern WORD =
      Pattern.compile("[%s]|%s(?:[^%s%s]*%s)?".formatted(ALONE, LETTER, SPACE, ALONE, LETTER));
  private static final Pattern IGNORED_CHARACTER = Pattern.compile(IGNORED);

  private final Map<String, Integer> ids = new HashMap<>();
  private final int unknown;

  /** Takes the pieces in the order of their ids. */
  WordPieces(List<String> pieces) {
    for (int id = 0; id < pieces.size(); id++) {
      ids.put(pieces.get(id), id);
    }
    unknown = id("[UNK]");
  }

  static List<Word> words(String text) {
    List<Word> words = new ArrayList<>();
    for (Matcher matcher = WORD.matcher(text); matcher.find(); ) {
      words.add(new Word(matcher.group(), matcher.start()));
    }
    return words;
  }

  int id(String piece) {
    Integer id = ids.get(piece);
    if (id == null) {
      throw new IllegalArgumentException("The vocabulary lacks the piece " + piece + ".");
    }
    return id;
  }

  /** Returns the ids of a word's pieces, each the longest that fits, or else one {@code [UNK]}. */
  List<Integer> split(Word word) {
    String letters = IGNORED_CHARACTER.matcher(word.text()).replaceAll("");
    if (letters.codePointCount(0, letters.length()) > MAX_WORD_LENGTH) {
      return List.of(unknown);
    }
    List<Integer> pieces = new ArrayList<>();
    int start = 0;
    int end = letters.length();
    while (start < end) {
      Integer id = ids.get((start == 0 ? "" : "##") + letters.substring(start, end));
      if (id == null) {
        end--;
      } else {
        pieces.add(id);
        start = end;
        end = letters.length();
      }
    }
    return start == letters.length() ? pieces : List.of(unknown);
  }
}
