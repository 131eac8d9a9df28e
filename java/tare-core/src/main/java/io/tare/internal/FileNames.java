package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.regex.Pattern;

/**
 * Paths as the native library takes them, which is in UTF-8 whatever the locale. Under {@code
 * LANG=C} the JVM's own conversions between a path and text lose every accent, but a URI keeps
 * them.
 */
public final class FileNames {
  private static final char LOST = '\uFFFD';

  /** What such a JVM leaves of an accent in an argument, a property or a variable. */
  private static final Pattern MANGLED = Pattern.compile(LOST + "|\\?\\?");

  private static final boolean KNOWS_ONLY_ASCII =
      System.getProperty("sun.jnu.encoding", "").matches("ANSI_X3.4-1968|(US-)?ASCII");

  private FileNames() {}

  /** The name of a path on the machine's own disks. */
  public static String of(Path path) {
    String name = path.toFile().getPath();
    return checked(name.indexOf(LOST) < 0 ? name : path.toUri().getPath());
  }

  /** Refuses a name that has lost its accents already, and so would mean another file. */
  public static String checked(String name) {
    if (KNOWS_ONLY_ASCII && MANGLED.matcher(name).find()) {
      throw new IllegalArgumentException(
          "the path %s has lost characters that the JVM's locale lacks. Start it with LC_ALL=C.UTF-8"
              .formatted(Wording.plain(name)));
    }
    return name;
  }

  /**
   * The path that the native library reaches by that name.
   *
   * @throws InvalidPathException if there is none
   */
  static Path toPath(String name) {
    try {
      return Path.of(name);
    } catch (InvalidPathException e) {
      if (!KNOWS_ONLY_ASCII || name.indexOf(0) >= 0) {
        throw e;
      }
      String quoted = URLEncoder.encode(new File(name).getAbsolutePath(), UTF_8);
      return Path.of(URI.create("file://" + quoted.replace("%2F", "/").replace("+", "%20")));
    }
  }
}
