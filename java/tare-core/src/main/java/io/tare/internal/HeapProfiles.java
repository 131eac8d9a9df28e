package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.REPLACE_EXISTING;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** jemalloc's heap profiles, in a form that {@code jeprof} can put names to. */
public final class HeapProfiles {
  private HeapProfiles() {}

  public static void setActive(boolean active) {
    NativeLibrary.require();
    Native.setHeapProfiling(active);
  }

  /** The library's file may be deleted at any time, so a copy goes beside the profile. */
  public static void dump(Path file) throws IOException {
    LibrarySearch.Loaded loaded = NativeLibrary.loaded();
    Path profile = file.toAbsolutePath();
    // Java says better than jemalloc why a file can't be written.
    Files.write(profile, new byte[0]);
    Native.dumpHeapProfile(FileNames.of(profile).getBytes(UTF_8));
    Path library = profile.resolveSibling(NativeLibrary.FILE_NAME);
    if (!Files.exists(library) || !library.toRealPath().toString().equals(loaded.file())) {
      try (InputStream in = loaded.source().openStream()) {
        Files.copy(in, library, REPLACE_EXISTING);
      }
    }
    String mapped = Pattern.quote(loaded.file()) + "( \\(deleted\\))?";
    String text = new String(Files.readAllBytes(profile), UTF_8);
    Files.writeString(
        profile, text.replaceAll(mapped, Matcher.quoteReplacement(library.toString())));
  }
}
