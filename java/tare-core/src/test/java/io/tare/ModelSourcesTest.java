package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static io.tare.Models.addToTotal;
import static io.tare.Models.assertKnowsWords;
import static io.tare.Models.total;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.boot.loader.launch.LaunchedClassLoader;
import org.springframework.boot.loader.net.protocol.Handlers;
import org.springframework.boot.loader.net.protocol.jar.JarUrl;

@DetectLeaks
class ModelSourcesTest {
  /** Its table is filled from an asset. */
  private static final String WORDS = "vocabulary_asset";

  @TempDir Path folder;

  private static void assertLoads(SavedModelBundle.Loader loader) {
    try (SavedModelBundle model = loader.load()) {
      assertKnowsWords(model);
    }
  }

  private static void assertLoadsFrom(ClassLoader classPath, String location) {
    ClassLoader before = Thread.currentThread().getContextClassLoader();
    Thread.currentThread().setContextClassLoader(classPath);
    try {
      assertLoads(SavedModelBundle.loader(location));
    } finally {
      Thread.currentThread().setContextClassLoader(before);
    }
  }

  private Path zipFile(String model, String prefix) throws IOException {
    return Files.write(folder.resolve("two words.zip"), Models.zip(model, prefix));
  }

  @Test
  void theHighestVersionIsLoadedAndMayThenBeDeleted() throws IOException {
    Path versions = folder.resolve("versions");
    Models.copy(WORDS, versions.resolve("9"));
    Models.copy("v2_counter", versions.resolve("10"));
    try (SavedModelBundle model = SavedModelBundle.load(versions)) {
      Models.delete(versions);
      Thread.currentThread().interrupt();
      // This reads a variable that was left on disk.
      addToTotal(model, 2);
      assertTrue(Thread.interrupted());
      assertEquals(3, total(model));
    }
  }

  @Test
  void aZipLoadsByItsPathOrAnyUriOfIt() throws IOException {
    Path zip = zipFile(WORDS, "export/1/");
    assertLoads(SavedModelBundle.loader(zip));
    assertLoads(SavedModelBundle.loader(zip.toUri()));
    assertLoads(SavedModelBundle.loader(zip.toUri().toURL()));
    assertLoads(SavedModelBundle.loader("file://" + zip.toUri().getPath()));
    assertLoads(SavedModelBundle.loader("jar:" + zip.toUri() + "!/export"));
    String absent = "jar:" + zip.toUri() + "!/absent";
    assertFails(TensorFlowException.class, () -> SavedModelBundle.load(absent), "not found");
  }

  @Test
  void aPathOfAnotherFileSystemLoadsAndThatMayThenBeClosed() throws IOException {
    SavedModelBundle loaded;
    URI uri = URI.create("jar:" + zipFile("v2_counter", "counter/3/").toUri());
    try (FileSystem files = FileSystems.newFileSystem(uri, Map.of())) {
      Path zip = Files.write(files.getPath("words.zip"), Models.zip(WORDS, ""));
      assertLoads(SavedModelBundle.loader(zip));
      assertLoads(SavedModelBundle.loader(zip.toUri()));
      assertFails(
          TensorFlowException.class,
          () -> SavedModelBundle.load(files.getPath("/")),
          "one level too high",
          "!/counter");
      assertFails(
          TensorFlowException.class, () -> SavedModelBundle.load(files.getPath("no")), "not found");
      loaded = SavedModelBundle.load(files.getPath("counter"));
    }
    try (loaded) {
      addToTotal(loaded, 2);
      assertEquals(3, total(loaded));
    }
  }

  @Test
  void interruptsSpoilNeitherTheLoadNorTheFileSystem() throws Exception {
    try (FileSystem files = FileSystems.newFileSystem(zipFile(WORDS, ""))) {
      FutureTask<Boolean> loads =
          new FutureTask<>(
              () -> {
                Thread.currentThread().interrupt();
                for (int i = 0; i < 5; i++) {
                  assertLoads(SavedModelBundle.loader(files.getPath("/")));
                }
                return Thread.interrupted();
              });
      Thread loader = new Thread(loads);
      loader.start();
      while (!loads.isDone()) {
        loader.interrupt();
        Thread.sleep(1);
      }
      assertTrue(loads.get(), "the interrupt was lost");
      assertLoads(SavedModelBundle.loader(files.getPath("/")));
    }
  }

  @Test
  void aSchemeWithNoProviderIsNamedAndItsPasswordIsNot() {
    String message =
        assertThrows(
                UnsupportedOperationException.class,
                () -> SavedModelBundle.load("nowhere://key:secret@bucket/a model"))
            .getMessage();
    assertMentions(message, "scheme 'nowhere'", "provider");
    assertFalse(message.contains("secret"));
  }

  @Test
  void aZipLoadsFromBytesAndFromAStreamWhateverItsSize() throws IOException {
    byte[] noise = new byte[3 << 20];
    new Random(1).nextBytes(noise);
    Files.write(Models.copy(WORDS, folder).resolve("assets/noise"), noise);
    ByteArrayOutputStream large = new ByteArrayOutputStream();
    Models.zip(folder, "", large);
    for (byte[] zip : List.of(Models.zip(WORDS, ""), large.toByteArray())) {
      assertLoads(SavedModelBundle.loader(zip));
      assertLoads(SavedModelBundle.loader(new ByteArrayInputStream(zip)));
    }
  }

  @Test
  void aBrokenStreamOrZipSaysWhy() throws IOException {
    InputStream closed = InputStream.nullInputStream();
    closed.close();
    Throwable failure =
        assertThrows(TensorFlowException.class, SavedModelBundle.loader(closed)::load);
    assertInstanceOf(IOException.class, failure.getCause());
    byte[] half = Arrays.copyOf(Models.zip(WORDS, ""), 2000);
    assertFails(TensorFlowException.class, SavedModelBundle.loader(half)::load, "not a whole zip");
    assertFails(IllegalArgumentException.class, SavedModelBundle.loader(new byte[0])::load, "zip");
  }

  @Test
  void aDamagedEntrysExceptionIsTheCause() throws IOException {
    byte[] bytes = Models.zip("missing_op_unreached", "");
    int name = new String(bytes, StandardCharsets.ISO_8859_1).indexOf("saved_model.pb");
    Arrays.fill(bytes, name + 14, name + 60, (byte) -1);
    try (FileSystem files = FileSystems.newFileSystem(Files.write(folder.resolve("z"), bytes))) {
      Path root = files.getPath("/");
      Throwable failure =
          assertThrows(TensorFlowException.class, () -> SavedModelBundle.load(root));
      assertMentions(failure.getMessage(), "saved_model.pb", "ZipException");
      assertInstanceOf(IOException.class, failure.getCause());
    }
  }

  @Test
  void theClassPathServesFoldersAndJars() throws IOException {
    Models.copy(WORDS, folder.resolve("classes/plain/7"));
    URL[] roots = {
      folder.resolve("classes").toUri().toURL(), zipFile(WORDS, "models/größe/").toUri().toURL()
    };
    try (URLClassLoader classPath = new URLClassLoader(roots, null)) {
      assertLoadsFrom(classPath, "classpath:plain");
      assertLoadsFrom(classPath, "classpath:/plain/7/");
      assertLoadsFrom(classPath, "classpath:models/größe");
    }
    assertFails(
        TensorFlowException.class, () -> SavedModelBundle.load("classpath:absent"), "class path");
  }

  @Test
  void aSpringBootJarLoadsWithoutWritingToADisk() throws Exception {
    Path app = folder.resolve("app.jar");
    try (ZipOutputStream jar = new ZipOutputStream(Files.newOutputStream(app))) {
      store(jar, "BOOT-INF/classes/", new byte[0]);
      store(jar, "BOOT-INF/classes/words.zip", Models.zip(WORDS, ""));
      for (Path file : Models.files(Models.path(WORDS))) {
        String name = "BOOT-INF/classes/own/" + Models.entryName(Models.path(WORDS), file);
        store(jar, name, Files.readAllBytes(file));
      }
      store(jar, "BOOT-INF/lib/models.jar", Models.zip(WORDS, "nested/"));
    }
    ChildJvm.run(
        getClass(),
        "loadWithNowhereToWrite",
        "-Dapp=" + app,
        "-Djava.io.tmpdir=" + folder.resolve("tmp"));
  }

  /** Permissions don't stop root, so the temporary folder is made a plain file instead. */
  static void loadWithNowhereToWrite() throws IOException {
    Path temporary = Files.createDirectories(Path.of(System.getProperty("java.io.tmpdir")));
    assertEquals(0, NativeMemory.stats().liveBytes());
    Files.move(temporary, temporary.resolveSibling("used"));
    Files.createFile(temporary);

    Handlers.register();
    File app = new File(System.getProperty("app"));
    URL[] roots = {
      JarUrl.create(app, "BOOT-INF/classes/"), JarUrl.create(app, "BOOT-INF/lib/models.jar")
    };
    try (URLClassLoader boot = new LaunchedClassLoader(false, roots, null)) {
      for (String name : List.of("nested", "own", "words.zip", "nested")) {
        assertLoadsFrom(boot, "classpath:" + name);
      }
      assertLoads(SavedModelBundle.loader(boot.getResource("words.zip")));
      try (InputStream zip = boot.getResourceAsStream("words.zip")) {
        assertLoads(SavedModelBundle.loader(zip));
      }
    }
    assertLoads(SavedModelBundle.loader(Models.zip(WORDS, "")));
  }

  @Test
  void noFileStaysOpenAfterAFailedLoadOrAClose() throws IOException {
    Path descriptors = Path.of("/proc/self/fd");
    assumeTrue(Files.isDirectory(descriptors));
    Path model = Models.copy("keras2_with_optimizer", folder.resolve("model"));
    Path zip = zipFile("keras2_with_optimizer", "");
    for (String location : List.of(model.toString(), zip.toString(), "jar:" + zip.toUri() + "!/")) {
      SavedModelBundle.load(location).close();
      assertFails(TensorFlowException.class, () -> SavedModelBundle.load(location, "x"), "tags");
    }
    List<Path> open = new ArrayList<>();
    try (Stream<Path> all = Files.list(descriptors)) {
      for (Path descriptor : all.toList()) {
        try {
          open.add(Files.readSymbolicLink(descriptor));
        } catch (NoSuchFileException closedMeanwhile) {
          // It was the listing's own, or another thread's.
        }
      }
    }
    assertEquals(List.of(), open.stream().filter(file -> file.startsWith(folder)).toList());
  }

  private static void store(ZipOutputStream jar, String name, byte[] bytes) throws IOException {
    CRC32 checksum = new CRC32();
    checksum.update(bytes);
    ZipEntry entry = new ZipEntry(name);
    entry.setMethod(ZipEntry.STORED);
    entry.setSize(bytes.length);
    entry.setCrc(checksum.getValue());
    jar.putNextEntry(entry);
    jar.write(bytes);
  }
}
