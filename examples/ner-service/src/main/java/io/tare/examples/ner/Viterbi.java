package io.tare.examples.ner;

import io.tare.Operand;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import java.util.ArrayList;
import java.util.List;

/** Finds the best sequence of tags of a linear-chain CRF, with eager ops. */
final class Viterbi {
  private Viterbi() {}

  /**
   * Returns a tag for each word. Every tensor made here belongs to the eager session of {@code tf}.
   *
   * @param logits the score of each tag for each word, of at least one word
   * @param transitions the score of following the row's tag by the column's
   */
  static int[] decode(Ops tf, float[][] logits, Operand<TFloat32> transitions) {
    Operand<TInt32> rows = tf.constant(0);
    Operand<TInt32> columns = tf.constant(1);
    Operand<TFloat32> best = tf.constant(logits[0]);
    List<Operand<TInt64>> origins = new ArrayList<>();
    for (int word = 1; word < logits.length; word++) {
      Operand<TFloat32> paths = tf.math.add(tf.expandDims(best, columns), transitions);
      origins.add(tf.math.argMax(paths, rows));
      best = tf.math.add(tf.max(paths, rows), tf.constant(logits[word]));
    }

    int[] tags = new int[logits.length];
    tags[tags.length - 1] = (int) tf.math.argMax(best, rows).asTensor().getLong();
    for (int word = tags.length - 2; word >= 0; word--) {
      tags[word] = (int) origins.get(word).asTensor().getLong(tags[word + 1]);
    }
    return tags;
  }
}
