package io.tare.internal;

import io.tare.memory.Tracing;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The system properties that are read when the library loads. */
final class Settings {
  static final String LIMIT = "tare.memory.limit";
  static final String FOLDER = "tare.tmpdir";
  static final String LIBRARY = "tare.library";

  private static final String TRACING = "tare.memory.tracing";
  private static final String JMX = "tare.jmx";
  private static final String THREADS = "tare.threads";
  private static final int MOST_THREADS = 4096;

  private static final Map<String, String> FORMS =
      Map.of(
          LIMIT, "a positive number of bytes, or one with k, m, g or t: 512m",
          TRACING, "off, sampled or all",
          JMX, "true or false",
          LIBRARY, "the path of an extracted native library, or of its folder",
          THREADS, "a whole number from 1 to " + MOST_THREADS,
          FOLDER, "a folder where programs can be written and run");

  /** Other modules read and check the properties under these. */
  private static final List<String> OTHERS =
      List.of(
          "tare.models.",
          "tare.memory.budget",
          "tare.memory.device-limit",
          "tare.serving.",
          "tare.web.",
          "tare.junit.");

  /** The most edits that still make a name a misspelling of another. */
  private static final int NEAR = 4;

  /** Room for the JVM's code, metadata and stacks: this much, or a tenth if that is more. */
  private static final long LEAST_MARGIN = 128L << 20;

  private Settings() {}

  /** A misspelt name is only warned of, since it may be meant for a later version. */
  static void warnOfUnknown() {
    for (String warning : unknown(System.getProperties().stringPropertyNames())) {
      Log.warn(warning);
    }
  }

  static List<String> unknown(Set<String> properties) {
    List<String> warnings = new ArrayList<>();
    for (String name : properties) {
      if (name.regionMatches(true, 0, "tare.", 0, "tare.".length())
          && !FORMS.containsKey(name)
          && OTHERS.stream().noneMatch(name::startsWith)) {
        warnings.add(explainUnknown(name));
      }
    }
    return warnings;
  }

  static Tracing tracing() {
    String text = System.getProperty(TRACING);
    return text == null ? Tracing.SAMPLED : parseTracing(text);
  }

  static Tracing parseTracing(String text) {
    for (Tracing level : Tracing.values()) {
      if (level.name().equalsIgnoreCase(text.strip())) {
        return level;
      }
    }
    throw malformed(TRACING, text);
  }

  /** An empty path, such as an unset variable leaves, would mean the working folder. */
  static @Nullable String path(String property) {
    String text = System.getProperty(property);
    if (text != null && text.isBlank()) {
      throw malformed(property, text);
    }
    return text;
  }

  static boolean jmx() {
    String text = System.getProperty(JMX, "true").strip();
    if (!text.equalsIgnoreCase("true") && !text.equalsIgnoreCase("false")) {
      throw malformed(JMX, text);
    }
    return text.equalsIgnoreCase("true");
  }

  static long memoryLimit() {
    String text = System.getProperty(LIMIT);
    if (text != null) {
      return parseSize(text);
    }
    return defaultLimit(MachineMemory.bytes(Path.of("/")), Runtime.getRuntime().maxMemory());
  }

  static int threads() {
    String text = System.getProperty(THREADS);
    return text == null ? Runtime.getRuntime().availableProcessors() : parseThreads(text);
  }

  /** What the heap and a margin leave of {@code total}, but at least a quarter of it. */
  static long defaultLimit(long total, long heap) {
    long left = total - Math.min(heap, total) - Math.max(LEAST_MARGIN, total / 10);
    if (left >= total / 4) {
      return left;
    }
    Log.warn(
        ("The heap may take %d MiB of the %d MiB that this process can have. Tare will use up"
                + " to %d MiB, so together they can exceed it. Lower -Xmx, or set %s.")
            .formatted(heap >> 20, total >> 20, (total / 4) >> 20, LIMIT));
    return total / 4;
  }

  /** Reads a size as {@code -Xmx} does. */
  static long parseSize(String text) {
    String size = text.strip().toLowerCase(Locale.ROOT);
    int unit = size.isEmpty() ? 0 : "kmgt".indexOf(size.charAt(size.length() - 1)) + 1;
    long number = parseOrZero(unit == 0 ? size : size.substring(0, size.length() - 1));
    if (number <= 0 || number > Long.MAX_VALUE >> (10 * unit)) {
      throw malformed(LIMIT, text);
    }
    return number << (10 * unit);
  }

  static int parseThreads(String text) {
    long threads = parseOrZero(text.strip());
    if (threads < 1 || threads > MOST_THREADS) {
      throw malformed(THREADS, text);
    }
    return (int) threads;
  }

  static long parseOrZero(String text) {
    try {
      return Long.parseLong(text);
    } catch (NumberFormatException e) {
      return 0;
    }
  }

  private static IllegalArgumentException malformed(String property, String text) {
    return new IllegalArgumentException(
        "%s is '%s', but must be %s".formatted(property, Wording.plain(text), FORMS.get(property)));
  }

  private static String explainUnknown(String name) {
    StringBuilder accepted = new StringBuilder();
    String guess = "";
    int least = NEAR + 1;
    for (Map.Entry<String, String> known : new TreeMap<>(FORMS).entrySet()) {
      accepted.append("\n\t").append(known.getKey()).append(": ").append(known.getValue());
      int edits = edits(name.toLowerCase(Locale.ROOT), known.getKey());
      if (edits < least) {
        least = edits;
        guess = " Did you mean " + known.getKey() + "?";
      }
    }
    return "Tare has no property %s, and ignores it.%s It has:%s"
        .formatted(Wording.plain(name), guess, accepted);
  }

  /** The Levenshtein distance. */
  private static int edits(String from, String to) {
    int[] row = new int[to.length() + 1];
    Arrays.setAll(row, j -> j);
    for (int i = 0; i < from.length(); i++) {
      int diagonal = row[0]++;
      for (int j = 1; j < row.length; j++) {
        int replaced = diagonal + (from.charAt(i) == to.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replaced, 1 + Math.min(row[j], row[j - 1]));
      }
    }
    return row[to.length()];
  }
}
