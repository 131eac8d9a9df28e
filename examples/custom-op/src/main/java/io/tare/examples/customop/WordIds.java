package io.tare.examples.customop;

import io.tare.SavedModelBundle;
import io.tare.op.custom.CustomOps;
import io.tare.types.TInt64;
import io.tare.types.TString;
import java.net.URI;
import org.tensorflow.ndarray.StdArrays;

/** Gives words their ids, with a model that first normalizes them by an op that Tare lacks. */
public final class WordIds {
  static final URI MODEL = URI.create("classpath:model");

  private WordIds() {}

  public static void main(String[] args) {
    String[] words = args.length > 0 ? args : new String[] {"fine", "ﬁne", "ｆｉｎｅ", "coarse"};
    long[] ids = of(words);
    for (int at = 0; at < words.length; at++) {
      System.out.println(ids[at] + "\t" + words[at]);
    }
  }

  static long[] of(String... words) {
    CustomOps.registerPerNode("NormalizeUTF8", NormalizeUtf8::new);
    try (SavedModelBundle model = SavedModelBundle.load(MODEL);
        TString input = TString.vectorOf(words);
        TInt64 ids = (TInt64) model.function("serving_default").call(input)) {
      return StdArrays.array1dCopyOf(ids);
    } finally {
      CustomOps.remove("NormalizeUTF8");
    }
  }
}
