package io.tare.examples.ner;

import static org.assertj.core.api.Assertions.assertThat;

import io.tare.EagerSession;
import io.tare.op.Ops;
import java.util.Comparator;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ViterbiTest {
  private static final int TAGS = 4;

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 6})
  void findsThePathThatAnExhaustiveSearchFinds(int words) {
    Random random = new Random(words);
    for (int trial = 0; trial < 10; trial++) {
      float[][] logits = scores(random, words);
      float[][] transitions = scores(random, TAGS);
      int[] best =
          IntStream.range(0, (int) Math.pow(TAGS, words))
              .mapToObj(number -> digits(number, words))
              .max(Comparator.comparingDouble(path -> score(path, logits, transitions)))
              .orElseThrow();
      try (EagerSession eager = EagerSession.create()) {
        Ops tf = Ops.create(eager);
        assertThat(Viterbi.decode(tf, logits, tf.constant(transitions))).isEqualTo(best);
      }
    }
  }

  private static float[][] scores(Random random, int rows) {
    float[][] scores = new float[rows][TAGS];
    for (float[] row : scores) {
      for (int tag = 0; tag < TAGS; tag++) {
        row[tag] = (float) random.nextGaussian();
      }
    }
    return scores;
  }

  private static int[] digits(int number, int count) {
    return IntStream.range(0, count).map(at -> number / (int) Math.pow(TAGS, at) % TAGS).toArray();
  }

  private static double score(int[] path, float[][] logits, float[][] transitions) {
    double score = logits[0][path[0]];
    for (int word = 1; word < path.length; word++) {
      score += transitions[path[word - 1]][path[word]] + logits[word][path[word]];
    }
    return score;
  }
}
