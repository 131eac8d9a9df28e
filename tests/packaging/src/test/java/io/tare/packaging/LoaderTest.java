package io.tare.packaging;

import static io.tare.packaging.Jvm.ANSWER;
import static io.tare.packaging.Jvm.LIBRARY;
import static java.nio.file.attribute.PosixFilePermissions.fromString;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@EnabledOnOs(OS.LINUX)
final class LoaderTest {
  @TempDir Path folder;
  private Path temporary;
  private Path home;
  private Path own;

  @BeforeEach
  void makeFolders() throws IOException {
    temporary = privateFolder(folder.resolve("tmp"));
    home = privateFolder(folder.resolve("home"));
    own = temporary.resolve("tare-" + Files.getAttribute(folder, "unix:uid"));
  }

  @Test
  void theLibraryIsExtractedOnceAndAgainIfItIsDamaged() throws Exception {
    example().succeeds(ANSWER);
    Path library = libraries(temporary).get(0);
    FileTime marked = FileTime.fromMillis(1_000_000);
    Files.setLastModifiedTime(library, marked);
    example().succeeds(ANSWER);
    assertEquals(marked, Files.getLastModifiedTime(library));

    Files.write(library, new byte[(int) Files.size(library)]);
    example().succeeds(ANSWER);
    assertEquals(List.of(library), libraries(temporary));
    assertEquals(-1, Files.mismatch(library, Jvm.extractLibrary(folder)));
  }

  @Test
  void halfWrittenCopiesAndOldVersionsAreSweptAway() throws Exception {
    privateFolder(own);
    for (int i = 0; i < 10; i++) {
      Files.createFile(own.resolve("copy-" + i + "-" + LIBRARY));
      Path old = Files.createFile(own.resolve(i + "-" + LIBRARY));
      Files.setLastModifiedTime(old, FileTime.fromMillis(i * 1000L));
    }
    example().succeeds(ANSWER);
    assertEquals(4, libraries(temporary).size());
    assertTrue(Files.exists(own.resolve("7-" + LIBRARY)));
  }

  @Test
  @Tag("slow")
  void fiftyStartsOfWhichSomeAreKilledLeaveOneLibrary() throws Exception {
    for (int round = 0; round < 10; round++) {
      for (Path library : libraries(temporary)) {
        if (!isCopy(library)) {
          Files.delete(library);
        }
      }
      List<Path> leftovers = libraries(temporary);
      Process killed = example().start();
      while (killed.isAlive() && leftovers.containsAll(libraries(temporary))) {
        Thread.sleep(1);
      }
      List<Process> others = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        others.add(example().start());
      }
      killed.destroyForcibly().waitFor();
      for (Process other : others) {
        assertEquals(0, other.waitFor());
      }
      assertTrue(libraries(temporary).size() <= 2);
    }
    example().succeeds(ANSWER);
    assertEquals(1, libraries(temporary).size());
    assertEquals(List.of(), libraries(home));
  }

  @ParameterizedTest
  @ValueSource(strings = {"open", "link", "another's"})
  void aFolderThatSomeoneElseCouldHavePreparedIsNotUsed(String kind) throws Exception {
    switch (kind) {
      case "open" -> Files.setPosixFilePermissions(privateFolder(own), fromString("rwxrwxrwx"));
      case "link" -> Files.createSymbolicLink(own, privateFolder(temporary.resolve("elsewhere")));
      default -> {
        assumeTrue(own.endsWith("tare-0"), "only root can give a folder away");
        Files.setAttribute(privateFolder(own), "unix:uid", 12345);
      }
    }
    assertLoadsFromHome(example());
  }

  @Test
  void aTemporaryFolderWhereOthersCanSwapOursIsPassedOverOutsideAPod() throws Exception {
    Files.setPosixFilePermissions(temporary, fromString("rwxrwxrwx"));
    assertLoadsFromHome(example());
    example().with("KUBERNETES_SERVICE_HOST", "set").succeeds(ANSWER);
    assertEquals(1, libraries(temporary).size());
  }

  @ParameterizedTest
  @ValueSource(strings = {"noexec", "ro"})
  void aTemporaryFolderThatCannotBeWrittenOrRunIsPassedOver(String option) throws Exception {
    assertLoadsFromHome(mounting(option, example()));
  }

  @Test
  void aFailureLeadsWithItsCauseAndNamesEachPlaceAndTheProperties() throws Exception {
    Path absent = folder.resolve("absent");
    Path library = temporary.resolve(LIBRARY);
    Command example = example("-Dtare.library=" + library, "-Dtare.tmpdir=" + absent);
    String script = "cp " + Jvm.extractLibrary(folder) + " " + library + " && exec \"$@\"";
    String output =
        mounting("noexec", example.under("sh", "-c", script, "sh"))
            .fails(
                "\n\t" + library + ": ",
                "\n\t" + absent + ": " + absent + " does not exist",
                "set tare.tmpdir",
                "set tare.library");
    String first = output.lines().filter(line -> line.contains("can't start")).findFirst().get();
    assertTrue(first.contains("mounted noexec"), output);
  }

  @Test
  void aLibraryExtractedAheadOfTimeNeedsNowhereToWrite() throws Exception {
    Path library = Jvm.extractLibrary(folder);
    String nowhere = "-Dtare.tmpdir=" + folder.resolve("absent");
    example(nowhere, "-Dtare.library=" + library).succeeds(ANSWER);
    example(nowhere, "-Dtare.library=" + folder).succeeds(ANSWER);
  }

  @Test
  void aGivenLibraryMustExistBeTaresAndBeSafeFromOtherUsers() throws Exception {
    Path library = folder.resolve(LIBRARY);
    Command example = example("-Dtare.library=" + library);
    example.fails(library + " does not exist", "tare.library");

    Files.copy(Jvm.JDK.resolve("lib/libprefs.so"), library);
    Files.setPosixFilePermissions(library, fromString("r-xr-xr-x"));
    example.fails("is not Tare's library");

    Files.setPosixFilePermissions(library, fromString("rw-rw-rw-"));
    example.fails("other users can write to " + library);
  }

  @Test
  void aGivenLibraryThatIsCutShortOrNoFileIsRefused() throws Exception {
    Path library = Jvm.extractLibrary(folder);
    byte[] whole = Files.readAllBytes(library);
    Files.write(library, Arrays.copyOf(whole, whole.length / 8));
    Command example = example("-Dtare.library=" + folder);
    example.fails(library + " is cut short", "tare.library");

    Files.delete(library);
    privateFolder(library);
    example.fails(library + " is not a regular file");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tare.library", "tare.tmpdir"})
  void anEmptyPathDoesNotMeanTheWorkingFolder(String property) throws Exception {
    example("-D" + property + "=").fails(property + " is '', but must be");
  }

  @Test
  void aLibraryOfAnotherVersionIsRefused() throws Exception {
    Path internal = Files.createDirectories(folder.resolve("io/tare/internal"));
    Files.writeString(internal.resolve("version.txt"), "99.0.0");
    List<Path> jars = Stream.concat(Stream.of(folder), Jvm.jars().stream()).toList();
    String version = System.getProperty("test.version");
    Jvm.example(Jvm.JDK, jars, "-Xcheck:jni")
        .fails("library is version " + version + ", and its jar is version 99.0.0");
  }

  @Test
  void anUnsupportedPlatformIsNamedBesideTheSupportedOnes() throws Exception {
    example("-Dos.arch=riscv64")
        .fails("-riscv64 is not supported", "linux-musl-aarch64", "windows-x86_64", "tare.library");
  }

  @Test
  void aSupportedPlatformWhoseJarIsMissingIsNamed() throws Exception {
    String other = System.getProperty("os.arch").equals("aarch64") ? "x86_64" : "aarch64";
    example("-Dos.arch=" + other).fails("has no native library for linux-", other);
  }

  @Test
  void theLibraryNeedsNoCppRuntime() throws Exception {
    Command readelf = Command.of("readelf", "--dynamic", Jvm.extractLibrary(folder));
    String needed = readelf.succeeds("libc.");
    assertFalse(needed.contains("c++"), needed);
  }

  private Command example(String... flags) {
    Stream<String> places = Stream.of("-Djava.io.tmpdir=" + temporary, "-Duser.home=" + home);
    return Jvm.example(Stream.concat(places, Stream.of(flags)).toArray(String[]::new));
  }

  private void assertLoadsFromHome(Command example) throws Exception {
    example.succeeds(ANSWER);
    assertEquals(List.of(), libraries(temporary));
    assertEquals(1, libraries(home).size());
  }

  /** Mounts the temporary folder in a namespace that only the command sees. */
  private Command mounting(String option, Command command) throws Exception {
    String mount = "mount -t tmpfs -o mode=700," + option + " none " + temporary;
    Process trial = Command.of("sh", "-c", "unshare -rm " + mount).start();
    assumeTrue(trial.waitFor() == 0, "this machine gives no mount namespace");
    return command.under("unshare", "-rm", "sh", "-c", mount + " && exec \"$@\"", "sh");
  }

  private static boolean isCopy(Path library) {
    return library.getFileName().toString().startsWith("copy-");
  }

  private static Path privateFolder(Path path) throws IOException {
    return Files.setPosixFilePermissions(Files.createDirectory(path), fromString("rwx------"));
  }

  /** Unlike {@link Files#walk}, this doesn't mind files that vanish meanwhile. */
  private static List<Path> libraries(Path under) {
    List<Path> found = new ArrayList<>();
    String[] names = under.toFile().list();
    for (String name : names == null ? new String[0] : names) {
      Path path = under.resolve(name);
      found.addAll(name.endsWith(LIBRARY) ? List.of(path) : libraries(path));
    }
    return found;
  }
}
