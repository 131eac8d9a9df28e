package io.tare.examples.first;

import io.tare.Result;
import io.tare.SavedModelBundle;
import io.tare.memory.NativeMemory;
import io.tare.types.TFloat32;
import java.util.Arrays;
import java.util.Map;
import org.tensorflow.ndarray.StdArrays;

/** Loads a model, calls it once, and shows that its memory came back. */
public final class FirstAnswer {
  public static void main(String[] args) {
    try (SavedModelBundle model = SavedModelBundle.load("tests/models/v2_counter");
        TFloat32 x = TFloat32.vectorOf(1, 2, 3);
        Result result = model.call(Map.of("x", x))) {
      TFloat32 y = (TFloat32) result.get("y").orElseThrow();
      System.out.println("y = " + Arrays.toString(StdArrays.array1dCopyOf(y)));
    }
    System.out.println("bytes still held: " + NativeMemory.stats().liveBytes());
  }

  private FirstAnswer() {}
}
