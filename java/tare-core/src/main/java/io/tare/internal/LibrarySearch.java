package io.tare.internal;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;

/** Finds this platform's library and a place to load it from, or says why each place failed. */
final class LibrarySearch {
  /** Where the library came from, and the file that was mapped. */
  record Loaded(URL source, String file) {}

  private static final int ELF_MAGIC = 0x464c457f;
  private static final int ELF_HEADER_BYTES = 64;

  private final Map<String, Throwable> failures = new LinkedHashMap<>();

  private LibrarySearch() {}

  static Loaded load() throws IOException {
    requireOwnPackage();
    LibrarySearch search = new LibrarySearch();
    String given = Settings.path(Settings.LIBRARY);
    return given == null ? search.loadExtracted(bundled()) : search.loadGiven(given);
  }

  /** The name is put together here, or the tool that renamed the package would rename it too. */
  private static void requireOwnPackage() throws IOException {
    String expected = String.join(".", "io", "tare", "internal");
    String actual = LibrarySearch.class.getPackageName();
    if (!actual.equals(expected)) {
      throw new IOException(
          "%s has been relocated to %s, where its native library can't find it. Shade Tare without"
                  .formatted(expected, actual)
              + " relocating its packages");
    }
  }

  private static URL bundled() throws IOException {
    String platform = Platform.current();
    String name = String.join("/", "io/tare/internal/native", platform, NativeLibrary.FILE_NAME);
    // Through the class loader, because it may be in another module.
    ClassLoader loader = LibrarySearch.class.getClassLoader();
    URL library = loader == null ? ClassLoader.getSystemResource(name) : loader.getResource(name);
    if (library != null) {
      return library;
    }
    String problem =
        Platform.SUPPORTED.contains(platform)
            ? "the class path has no native library for %s (%s). Use jars that were built for it"
                .formatted(platform, name)
            : "the platform %s is not supported. Use one of %s"
                .formatted(Wording.plain(platform), String.join(", ", Platform.SUPPORTED));
    throw new IOException(
        "%s, or set %s to a library that you have built".formatted(problem, Settings.LIBRARY));
  }

  private Loaded loadGiven(String given) throws IOException {
    Path file = requireGuarded(given);
    requireWhole(file);
    Loaded loaded = new Loaded(file.toUri().toURL(), file.toString());
    try {
      System.load(loaded.file());
    } catch (UnsatisfiedLinkError mayBeAnotherLoaders) {
      failures.put(loaded.file(), mayBeAnotherLoaders);
      loaded = loadExtracted(loaded.source());
    }
    if (!LibraryVersion.wasAccepted()) {
      throw wrongFile(file, "is not Tare's library");
    }
    return loaded;
  }

  /**
   * Linux maps a library without looking at its length, and kills the process at the first page
   * that is missing. The table of sections is the end of an ELF file.
   */
  private static void requireWhole(Path file) throws IOException {
    if (!Files.isRegularFile(file)) {
      throw wrongFile(file, "is not a regular file");
    }
    ByteBuffer header = ByteBuffer.allocate(ELF_HEADER_BYTES).order(ByteOrder.LITTLE_ENDIAN);
    try (InputStream in = new FileInputStream(file.toFile())) {
      in.readNBytes(header.array(), 0, ELF_HEADER_BYTES);
    }
    long sections = header.getLong(0x28);
    long end = sections + (long) header.getChar(0x3a) * header.getChar(0x3c);
    if (header.getInt(0) == ELF_MAGIC && Files.size(file) < end) {
      throw wrongFile(file, "is cut short");
    }
  }

  private static IOException wrongFile(Path file, String fault) {
    return new IOException(
        "%s %s. Extract it again, or correct %s"
            .formatted(Wording.plain(file.toString()), fault, Settings.LIBRARY));
  }

  private static Path requireGuarded(String given) throws IOException {
    try {
      Path path = Path.of(given);
      Path file =
          (Files.isDirectory(path) ? path.resolve(NativeLibrary.FILE_NAME) : path).toRealPath();
      String user = Ownership.user(Path.of(System.getProperty("java.io.tmpdir")));
      Ownership.requireGuarded(file, user);
      Ownership.requireGuarded(file.resolveSibling("."), user);
      return file;
    } catch (IOException | InvalidPathException e) {
      throw new IOException(
          "%s. Set %s to a copy of %s that only this user or root can change"
              .formatted(describe(e), Settings.LIBRARY, NativeLibrary.FILE_NAME),
          e);
    }
  }

  private Loaded loadExtracted(URL library) throws IOException {
    String chosen = Settings.path(Settings.FOLDER);
    String temporary = System.getProperty("java.io.tmpdir");
    String cache = System.getProperty("user.home").concat("/.cache");
    List<String> folders =
        chosen != null ? List.of(chosen) : List.of(temporary, cache, "/var/tmp", "/tmp");
    // A pod's emptyDir has mode 777, yet only that pod can reach it.
    boolean inPod = System.getenv("KUBERNETES_SERVICE_HOST") != null;
    for (String folder : new LinkedHashSet<>(folders)) {
      try {
        Path parent = Path.of(folder);
        if (folder.equals(cache)) {
          Ownership.createPrivateIfAbsent(parent);
        }
        boolean trusted = chosen != null || (inPod && folder.equals(temporary));
        return new Loaded(library, new LibraryCache(parent, trusted).load(library).getPath());
      } catch (IOException | InvalidPathException | UnsatisfiedLinkError e) {
        failures.put(folder, e);
      }
    }
    throw explainFailures();
  }

  private IOException explainFailures() {
    Throwable first = failures.values().iterator().next();
    StringBuilder text = new StringBuilder(describe(first));
    text.append("\nIts native library could not be loaded from any of these places:");
    failures.forEach(
        (place, failure) ->
            text.append("\n\t%s: %s".formatted(Wording.plain(place), describe(failure))));
    text.append(
        "\nEither set %s to a folder where programs can be written and run, or extract %s ahead of"
            .formatted(Settings.FOLDER, NativeLibrary.FILE_NAME));
    text.append(" time and set %s to its path".formatted(Settings.LIBRARY));
    return new IOException(text.toString(), first);
  }

  private static String describe(Throwable failure) {
    String message = Wording.plain(String.valueOf(failure.getMessage()));
    if (failure instanceof NoSuchFileException) {
      return message + " does not exist";
    }
    if (failure instanceof AccessDeniedException) {
      return "this user may not write " + message;
    }
    // The JVM and the system's loader each put the file's name first.
    String reason = message.replaceFirst("^(.+?: )\\1", "$1");
    return reason.contains("failed to map segment") ? reason + " (is it mounted noexec?)" : reason;
  }
}
