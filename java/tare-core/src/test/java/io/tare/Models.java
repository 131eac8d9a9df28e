package io.tare;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.tare.types.TFloat32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import java.util.zip.Deflater;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.ndarray.buffer.DataBuffers;

/** The models under {@code tests/models}, which TensorFlow exported, and ways to move them. */
final class Models {
  private Models() {}

  static Path path(String name) {
    return Path.of("../../tests/models", name).toAbsolutePath().normalize();
  }

  static SavedModelBundle load(String name) {
    return SavedModelBundle.load(path(name).toString());
  }

  /** Calls a function that maps one vector of floats to another. */
  static float[] apply(TensorFunction function, float... x) {
    try (TFloat32 input = TFloat32.vectorOf(x);
        TFloat32 output = (TFloat32) function.call(input)) {
      return StdArrays.array1dCopyOf(output);
    }
  }

  /** Asks {@code v2_counter}, which gives twice its input plus a total that starts at 1. */
  static float total(SavedModelBundle counter) {
    return apply(counter.function("serving_default"), 0)[0];
  }

  static void addToTotal(SavedModelBundle counter, float amount) {
    try (TFloat32 x = TFloat32.vectorOf(amount)) {
      counter.function("add").call(x).close();
    }
  }

  /** Checks any of the models that look words up. */
  static void assertKnowsWords(SavedModelBundle model) {
    try (TString words = TString.vectorOf("net", "größe", "unheard of");
        TInt64 ids = (TInt64) model.function("serving_default").call(words)) {
      assertArrayEquals(new long[] {2, 3, -1}, StdArrays.array1dCopyOf(ids));
    }
  }

  /** Compares a result with the first that TensorFlow gave for the model. */
  static void assertRecorded(String model, Tensor actual) throws IOException {
    String recorded = Files.readString(path(model + ".jsonl"));
    Matcher data = Pattern.compile("\"expect\":.*?\"data\":\"([^\"]*)").matcher(recorded);
    byte[] bytes = Base64.getDecoder().decode(data.results().findFirst().orElseThrow().group(1));
    try (TFloat32 expected = Tensor.of(TFloat32.class, actual.shape(), DataBuffers.of(bytes))) {
      assertArrayEquals(elements(expected), elements((TFloat32) actual), 1e-5f);
    }
  }

  static Path copy(String name, Path to) throws IOException {
    for (Path file : files(path(name))) {
      Path target = to.resolve(entryName(path(name), file));
      Files.createDirectories(target.getParent());
      Files.copy(file, target);
    }
    return to;
  }

  static void delete(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      for (Path each : all.sorted(Comparator.reverseOrder()).toList()) {
        Files.delete(each);
      }
    }
  }

  /** A zip that has no entries for folders. */
  static byte[] zip(String name, String prefix) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    zip(path(name), prefix, bytes);
    return bytes.toByteArray();
  }

  static void zip(Path folder, String prefix, OutputStream to) throws IOException {
    try (ZipOutputStream zip = new ZipOutputStream(to)) {
      zip.setLevel(Deflater.BEST_SPEED);
      for (Path file : files(folder)) {
        zip.putNextEntry(new ZipEntry(prefix + entryName(folder, file)));
        Files.copy(file, zip);
      }
    }
  }

  static List<Path> files(Path folder) throws IOException {
    try (Stream<Path> all = Files.walk(folder)) {
      return all.filter(Files::isRegularFile).sorted().toList();
    }
  }

  static String entryName(Path folder, Path file) {
    return folder.relativize(file).toString().replace('\\', '/');
  }

  private static float[] elements(TFloat32 tensor) {
    float[] elements = new float[(int) tensor.size()];
    tensor.copyTo(DataBuffers.of(elements, false, false));
    return elements;
  }
}
