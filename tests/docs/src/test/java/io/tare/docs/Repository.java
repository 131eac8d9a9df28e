package io.tare.docs;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** What the build tells the tests about the repository. */
final class Repository {
  static final Path ROOT = Path.of(System.getProperty("test.root"));

  private Repository() {}

  /** One of the lists that the task {@code describeRepository} writes. */
  static List<String> list(String name) {
    return read(Path.of(System.getProperty("test.lists"), name)).lines().toList();
  }

  static String read(Path file) {
    try {
      return Files.readString(file).replace("\r", "");
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** By its path, or by its name alone. */
  static boolean hasTask(String task) {
    return list("tasks").stream()
        .anyMatch(path -> task.startsWith(":") ? path.equals(task) : path.endsWith(":" + task));
  }

  /** Whether a source file with that extension has the text, however it is indented. */
  static boolean hasSource(String extension, String text) {
    return list("sources").stream()
        .filter(source -> source.endsWith(extension))
        .anyMatch(source -> oneLine(read(Path.of(source))).contains(oneLine(text)));
  }

  /** The first group of each match. */
  static Stream<String> find(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(match -> match.group(1));
  }

  private static String oneLine(String text) {
    return text.strip().replaceAll("\\s+", " ");
  }
}
