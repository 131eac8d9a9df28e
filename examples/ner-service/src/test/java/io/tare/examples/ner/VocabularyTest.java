package io.tare.examples.ner;

import static org.assertj.core.api.Assertions.assertThat;

import io.tare.examples.ner.Vocabulary.Features;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VocabularyTest {
  private final Vocabulary vocabulary =
      new Vocabulary(List.of("[UNKNOWN]", "Zurich", "rose", "Rose", "Dr", "."));

  @ParameterizedTest
  @CsvSource(
      ignoreLeadingAndTrailingWhitespace = false,
      value = {
        "Zürich,1,3,Zurich",
        "Rose,3,3,Rose",
        "ROSE,2,2,ROSE",
        "Dr.,4,3,Dr.",
        ".,5,2,.",
        "J.,0,1,J.",
        "iPhone,0,4,iPhone",
        "1990s,0,0,1990s",
        "$,0,6,$",
        "Søren,0,3,S\1ren",
        "internationalisation,0,5,internationalisa"
      })
  void encodesWordsAsTrainingDid(String word, int id, int casing, String spelling) {
    assertThat(vocabulary.features(word)).isEqualTo(new Features(id, casing, spelling));
  }
}
