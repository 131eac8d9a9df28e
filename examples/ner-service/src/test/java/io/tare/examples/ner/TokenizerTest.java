package io.tare.examples.ner;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TokenizerTest {
  private static List<String> split(String text) {
    return Tokenizer.sentences(text).stream()
        .map(sentence -> String.join(" ", sentence.stream().map(Word::text).toList()))
        .toList();
  }

  @Test
  void splitsOffPunctuationAndPossessives() {
    assertThat(split("It’s Zoë's, no? Yes!")).containsExactly("It ’s Zoë 's , no ?", "Yes !");
  }

  @Test
  void titlesInitialsAndDecimalsDoNotEndASentence() {
    assertThat(split("Dr. J. Lee paid 2.5 U.S. dollars. Fine."))
        .containsExactly("Dr. J. Lee paid 2 . 5 U.S. dollars .", "Fine .");
  }

  @Test
  void aBlankLineEndsASentenceAndAWrappedLineDoesNot() {
    assertThat(split("Title\r\n\r\nNew\nYork")).containsExactly("Title", "New York");
  }

  @Test
  void invisibleTextHasNoSentences() {
    assertThat(split(" \t\n\0\u200b\ud800")).isEmpty();
  }
}
