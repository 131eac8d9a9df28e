package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.memory.NativeMemory;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.io.BufferedOutputStream;
import java.io.File;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;

/** A model whose one variable, and so its one shard, is 2.5 GB of zeros. */
@Tag("slow")
class HugeModelTest {
  private static final long BYTES = 2_500_000_000L;
  private static final int LAST_ROW = 624_999;

  @ParameterizedTest
  @ValueSource(strings = {"folder", "zip", "jar"})
  void itLoadsOnASmallHeapAndItsVariableCanBeRead(String source, @TempDir Path folder)
      throws Exception {
    Path model = Models.copy("huge_zeros", folder.resolve("model"));
    File shard = model.resolve("variables/variables.data-00000-of-00001").toFile();
    try (RandomAccessFile zeros = new RandomAccessFile(shard, "rw")) {
      zeros.setLength(BYTES);
    }
    String location = model.toString();
    if (!source.equals("folder")) {
      Path zip = folder.resolve("model.zip");
      Models.zip(model, "", new BufferedOutputStream(Files.newOutputStream(zip)));
      location = source.equals("zip") ? zip.toString() : "jar:" + zip.toUri() + "!/";
    }
    ChildJvm.run(getClass(), "loadAndRead", "-Dmodel=" + location, "-Dtare.memory.limit=5g");
  }

  static void loadAndRead() {
    try (SavedModelBundle model = SavedModelBundle.load(System.getProperty("model"));
        TInt32 rows = TInt32.vectorOf(0, LAST_ROW);
        TFloat32 values = (TFloat32) model.function("serving_default").call(rows)) {
      assertEquals(Shape.of(2, 1000), values.shape());
      assertEquals(1, (double) model.memory().peakBytes() / BYTES, 0.01);
      try (TFloat32 whole = (TFloat32) model.session().runner().fetch("zeros").run().get(0)) {
        assertEquals(BYTES, whole.numBytes());
        whole.setFloat(1, LAST_ROW, 999);
        assertEquals(1, whole.getFloat(LAST_ROW, 999));
        assertEquals(0, whole.getFloat(LAST_ROW, 998));
      }
    }
    assertEquals(0, NativeMemory.stats().liveBytes());
    assertTrue(NativeMemory.stats().residentBytes() < 64 << 20, "the pages were not handed back");
  }
}
