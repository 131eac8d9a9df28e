package io.tare.internal;

import java.nio.file.Path;
import java.util.Locale;

/** The system properties that are read when the library loads. */
final class Settings {
  private static final String LIMIT = "tare.memory.limit";
  private static final String THREADS = "tare.threads";
  private static final int MOST_THREADS = 4096;

  /** Room for the JVM's code, metadata and stacks: this much, or a tenth if that is more. */
  private static final long LEAST_MARGIN = 128L << 20;

  private Settings() {}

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
    System.getLogger("io.tare.memory")
        .log(
            System.Logger.Level.WARNING,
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
      throw malformed(LIMIT, text, "a positive number of bytes, or one with k, m, g or t: 512m");
    }
    return number << (10 * unit);
  }

  static int parseThreads(String text) {
    long threads = parseOrZero(text.strip());
    if (threads < 1 || threads > MOST_THREADS) {
      throw malformed(THREADS, text, "a whole number from 1 to " + MOST_THREADS);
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

  private static IllegalArgumentException malformed(String property, String text, String form) {
    return new IllegalArgumentException(property + " is '" + text + "', but must be " + form);
  }
}
