package io.tare.examples.leaks;

import io.tare.memory.NativeMemory;

/** Serves some requests in each way, and prints the report that names the three faults. */
public final class Hunt {
  private Hunt() {}

  public static void main(String[] args) {
    float[] request = new float[10_000];
    try (Scorer scorer = new Scorer()) {
      for (int i = 0; i < 100; i++) {
        scorer.score(request);
        scorer.scoreAndForget(request);
        scorer.scoreAndRemember(request);
        scorer.scoreAndScale(request, 2);
      }
      NativeMemory.trim(); // A service would get here by itself, with its next collection.
      System.out.println(NativeMemory.report());
    }
  }
}
