package io.tare.examples.ner;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.json.JsonMapper;

class WordPiecesTest {
  private static final Path FIXTURES = Path.of("src/test/fixtures");

  /** The ids and the offsets of each word, as {@code bert/fixtures.py} recorded them. */
  record Answer(String text, List<List<Integer>> ids, List<List<Integer>> spans) {}

  @Test
  void splitsAsHuggingFacesTokenizerDoes() throws IOException {
    WordPieces vocabulary =
        new WordPieces(Files.readAllLines(FIXTURES.resolve("tiny-bert/assets.extra/vocab.txt")));
    List<String> recorded = Files.readAllLines(FIXTURES.resolve("word-pieces.jsonl"));
    assertThat(recorded).isNotEmpty();
    for (String line : recorded) {
      Answer wanted = JsonMapper.shared().readValue(line, Answer.class);
      List<Word> words = WordPieces.words(wanted.text());
      List<List<Integer>> ids = words.stream().map(vocabulary::split).toList();
      List<List<Integer>> spans = words.stream().map(w -> List.of(w.start(), w.end())).toList();
      assertThat(new Answer(wanted.text(), ids, spans)).isEqualTo(wanted);
    }
  }

  @Test
  void halfOfASurrogatePairIsIgnored() {
    assertThat(WordPieces.words("\udc00a\ud800b \ud800")).containsExactly(new Word("a\ud800b", 1));
  }

  @Test
  void aWordOfAnyLengthIsOneUnknownPiece() {
    WordPieces vocabulary = new WordPieces(List.of("a", "##a", "[UNK]"));
    String text = "a\u200b".repeat(200_000) + "\u200b".repeat(200_000);
    assertThat(WordPieces.words(text)).map(vocabulary::split).containsExactly(List.of(2));
  }
}
