package io.tare.programs;

import static io.tare.programs.Transcript.print;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.op.Ops;
import io.tare.op.core.HashTable;
import io.tare.op.core.Placeholder;
import io.tare.op.strings.ReduceJoin;
import io.tare.op.strings.StringLength;
import io.tare.op.strings.StringSplit;
import io.tare.types.TInt64;
import io.tare.types.TString;
import org.tensorflow.ndarray.Shape;

/** A text service: cleans sentences, splits them, and looks the words up in a vocabulary. */
public final class Text {
  private Text() {}

  public static void main(String[] args) {
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Ops init = tf.withInitScope();
      HashTable vocabulary = init.hashTable(TString.class, TInt64.class);
      init.lookupTableImport(
          vocabulary,
          init.array("the", "film", "was", "good", "café"),
          init.array(1L, 2L, 3L, 4L, 5L));

      Placeholder<TString> text = tf.placeholder(TString.class, Placeholder.shape(Shape.of(-1)));
      Operand<TString> clean =
          tf.strings.regexReplace(tf.strings.lower(text), tf.constant("[.,!?]"), tf.constant(""));
      StringSplit words = tf.strings.stringSplit(tf.strings.strip(clean), tf.constant(" "));
      Operand<TInt64> ids = tf.lookupTableFind(vocabulary, words.values(), tf.constant(-1L));
      Operand<TInt64> buckets =
          tf.math.add(tf.strings.toHashBucketFast(words.values(), 100L), tf.constant(6L));
      Operand<TInt64> known = tf.select(tf.math.less(ids, tf.constant(0L)), buckets, ids);
      Operand<TInt64> padded =
          tf.withName("ids")
              .sparse
              .sparseToDense(words.indices(), words.shape(), known, tf.constant(0L));

      for (String[] request : new String[][] {{"The film was GOOD!", " Café, naïve? "}, {""}}) {
        try (TString sentences = TString.vectorOf(request);
            Result result =
                session.runner().feed(text, sentences).fetch(padded).fetch(words.values()).run()) {
          print("tokens", result);
        }
      }
    }
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TString> words = tf.array("naïve", "日本語", "");
      print("bytes", tf.strings.stringLength(words));
      print("characters", tf.strings.stringLength(words, StringLength.unit("UTF8_CHAR")));
      print("code points", tf.strings.unicodeDecode(words, "UTF-8", TInt64.class).charValues());
      print("joined", tf.strings.reduceJoin(words, tf.constant(0), ReduceJoin.separator("|")));
      print("numbers", tf.strings.toNumber(tf.array("1.5", "-2e3")));
      print("formatted", tf.dtypes.asString(tf.array(1.5f, -2f)));
    }
  }
}
