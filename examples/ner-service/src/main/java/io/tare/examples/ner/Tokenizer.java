package io.tare.examples.ner;

import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits text into sentences of words. The words are those of {@code training/text.py}. */
final class Tokenizer {
  // Initials and abbreviations keep their full stop, so that it doesn't end the sentence.
  private static final Pattern WORD =
      Pattern.compile(
          "(?:\\p{Lu}\\.){1,8}"
              + "|(?:Mrs?|Ms|Dr|Prof|Gen|Sen|Rep|Gov|St|Mt|Jr|Sr|Inc|Corp|Co|Ltd)\\."
              + "|['’]s(?![\\p{L}\\p{N}])"
              + "|[\\p{L}\\p{N}][\\p{L}\\p{N}\\p{M}]*"
              + "|[^\\p{Z}\\p{C}\\p{M}]");
  private static final Set<String> SENTENCE_ENDS = Set.of(".", "!", "?");

  private Tokenizer() {}

  /** Returns the sentences, none of them empty. A blank line ends a sentence too. */
  static List<List<Word>> sentences(String text) {
    List<List<Word>> sentences = new ArrayList<>();
    Word previous = null;
    for (Matcher matcher = WORD.matcher(text); matcher.find(); ) {
      Word word = new Word(matcher.group(), matcher.start());
      if (previous == null || isBreak(text, previous, word)) {
        sentences.add(new ArrayList<>());
      }
      sentences.get(sentences.size() - 1).add(word);
      previous = word;
    }
    return sentences;
  }

  private static boolean isBreak(String text, Word before, Word after) {
    String gap = text.substring(before.end(), after.start());
    boolean insideNumberOrAddress = gap.isEmpty() && !Character.isUpperCase(after.text().charAt(0));
    return (SENTENCE_ENDS.contains(before.text()) && !insideNumberOrAddress)
        || gap.indexOf('\n') != gap.lastIndexOf('\n');
  }
}
