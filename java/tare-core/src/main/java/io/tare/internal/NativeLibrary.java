package io.tare.internal;

import java.io.File;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/**
 * Loads the native library from the jar, once, and remembers why if it can't.
 *
 * <p>The library is copied into a new folder that only this user can enter, and deleted as soon as
 * it is mapped. So no other process can swap it, each class loader has its own, and nothing is left
 * behind.
 */
public final class NativeLibrary {
  static final String FILE_NAME = System.mapLibraryName("tare_jni");

  private static final String FOLDER_PROPERTY = Settings.FOLDER;
  private static final int COPY_BUFFER_BYTES = 256 << 10;

  @SuppressWarnings("StaticAssignmentOfThrowable") // Kept as the cause of each later error.
  private static final @Nullable Throwable FAILURE = tryToStart();

  private NativeLibrary() {}

  /** Returns if the library is ready, and otherwise throws the same error every time. */
  public static void require() {
    if (FAILURE instanceof IllegalArgumentException) {
      throw new IllegalArgumentException(FAILURE.getMessage(), FAILURE);
    }
    if (FAILURE != null) {
      Error error = new UnsatisfiedLinkError("Tare can't start: " + FAILURE.getMessage());
      error.initCause(FAILURE);
      throw error;
    }
  }

  private static @Nullable Throwable tryToStart() {
    // An interrupt closes any channel that the thread reads, and that would fail every later call.
    boolean interrupted = Thread.interrupted();
    try {
      Settings.warnOfUnknown();
      Collector.setWantsBeans(Settings.jmx());
      Tracer.setLevel(Settings.tracing());
      long limit = Settings.memoryLimit();
      int threads = Settings.threads();
      load();
      Native.start(Collector.class, limit, threads);
      Native.startCallbacks(Callbacks.class);
      Collector.keepWatch();
      return null;
    } catch (IOException | RuntimeException | LinkageError e) {
      return e;
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** Where the library is in the jar. */
  static URL location() throws IOException {
    String resource = String.join("/", "native", platform(), FILE_NAME);
    URL library = NativeLibrary.class.getResource(resource);
    if (library == null) {
      throw new IOException("the jar has no native library for " + platform());
    }
    return library;
  }

  private static void load() throws IOException {
    URL library = location();
    // The temporary folder may be read-only, or mounted noexec.
    String chosen = System.getProperty(FOLDER_PROPERTY);
    List<String> folders =
        chosen != null
            ? List.of(chosen)
            : List.of(System.getProperty("java.io.tmpdir"), System.getProperty("user.home"));
    Throwable first = null;
    for (String folder : folders) {
      try {
        loadCopy(library, Path.of(folder), FILE_NAME);
        return;
      } catch (IOException | UnsatisfiedLinkError e) {
        first = first == null ? e : first;
      }
    }
    throw new IOException(
        "its native library could not be loaded from a copy in %s (%s); set %s to a folder where"
                .formatted(folders, first, FOLDER_PROPERTY)
            + " programs can be written and run",
        first);
  }

  private static void loadCopy(URL library, Path parent, String name) throws IOException {
    File folder = createPrivateFolder(parent).toFile();
    File copy = new File(folder, name);
    try {
      try (InputStream in = library.openStream();
          OutputStream out = new FileOutputStream(copy)) {
        byte[] buffer = new byte[COPY_BUFFER_BYTES];
        for (int count; (count = in.readNBytes(buffer, 0, buffer.length)) > 0; ) {
          out.write(buffer, 0, count);
        }
      }
      System.load(copy.getAbsolutePath());
    } finally {
      // Windows deletes no library that is in use.
      if ((copy.exists() && !copy.delete()) || !folder.delete()) {
        folder.deleteOnExit();
        copy.deleteOnExit();
      }
    }
  }

  /** {@link Files#createTempDirectory} would first spend tens of milliseconds seeding. */
  private static Path createPrivateFolder(Path parent) throws IOException {
    while (true) {
      Path folder = parent.resolve("tare-".concat(randomName()));
      try {
        if (!parent.getFileSystem().supportedFileAttributeViews().contains("posix")) {
          return Files.createDirectory(folder);
        }
        var ownerOnly = PosixFilePermissions.fromString("rwx------");
        return Files.createDirectory(folder, PosixFilePermissions.asFileAttribute(ownerOnly));
      } catch (FileAlreadyExistsException taken) {
        // Someone else's: never use it.
      }
    }
  }

  private static String randomName() {
    return Long.toHexString(ThreadLocalRandom.current().nextLong());
  }

  private static String platform() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String arch = System.getProperty("os.arch");
    return String.join(
        "-",
        os.startsWith("mac") ? "macos" : os.startsWith("windows") ? "windows" : os,
        arch.equals("amd64") ? "x86_64" : arch.equals("arm64") ? "aarch64" : arch);
  }
}
