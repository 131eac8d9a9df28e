package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Models.addToTotal;
import static io.tare.Models.assertKnowsWords;
import static io.tare.Models.total;
import static io.tare.ServedModel.answeringVersion;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.tare.model.ManagedModel;
import io.tare.model.ModelInfo;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.model.SharedModels;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Folders with spaces and accents, in a JVM whose locale has those and in one that has not. */
@EnabledOnOs(OS.LINUX)
final class AccentedPathsTest {
  private static final String NAME = "modèles + 模型 100%";
  private static final String QUOTED = "mod%C3%A8les%20+%20%E6%A8%A1%E5%9E%8B%20100%25";

  @TempDir Path root;

  @ParameterizedTest
  @ValueSource(strings = {"C", "C.UTF-8"})
  void modelsAreLoadedSavedExportedAndWatchedThere(String locale) throws Exception {
    ChildJvm.runIn(Map.of("LC_ALL", locale), getClass(), "useTheFolder", "-Droot=" + root);
  }

  static void useTheFolder() throws IOException {
    Path root = Path.of(System.getProperty("root"));
    Path folder = Files.createDirectory(Path.of(URI.create(root.toUri() + QUOTED)));
    String text = root + "/" + NAME;
    load(Models.copy("vocabulary_asset", folder.resolve("words")), text + "/words");
    load(
        Files.write(folder.resolve("w.zip"), Models.zip("vocabulary_asset", NAME + "/")),
        text + "/w.zip");
    saveAndExport(folder, text);
    watch(folder.resolve("versions"), text + "/versions");
    try (Stream<Path> made = Files.list(root)) {
      assertEquals(List.of(folder), made.toList());
    }
  }

  @Test
  void aNameWhoseAccentsTheJvmHasLostIsRefusedWithTheCause() throws Exception {
    assumeTrue(System.getProperty("sun.jnu.encoding").equals("UTF-8"), "it can't pass accents on");
    String path = root + "/" + NAME;
    ChildJvm.runIn(Map.of("LC_ALL", "C", "MODEL", path), getClass(), "useALostName", "-Dm=" + path);
  }

  static void useALostName() {
    try (SavedModelBundle model = Models.load("v2_counter")) {
      for (String lost : List.of(System.getProperty("m"), System.getenv("MODEL"))) {
        Class<IllegalArgumentException> bad = IllegalArgumentException.class;
        assertFails(bad, () -> SavedModelBundle.load(lost), "locale", "LC_ALL=C.UTF-8");
        assertFails(bad, () -> model.session().save(lost), "locale");
        assertFails(bad, () -> model.function("add").save(lost), "locale");
      }
    }
  }

  private static void load(Path path, String text) {
    for (SavedModelBundle.Loader loader :
        List.of(
            SavedModelBundle.loader(path),
            SavedModelBundle.loader(path.toUri()),
            SavedModelBundle.loader(path.toUri().toString()),
            SavedModelBundle.loader(text))) {
      try (SavedModelBundle model = loader.load()) {
        assertKnowsWords(model);
      }
    }
    assertEquals(List.of(), ModelInfo.read(path).missingOps());
  }

  private static void saveAndExport(Path folder, String text) throws IOException {
    try (SavedModelBundle model = Models.load("v2_counter")) {
      addToTotal(model, 2);
      model.session().save(text + "/step");
      assertTrue(Files.exists(folder.resolve("step.index")));
      addToTotal(model, 4);
      model.export(folder.resolve("export"));
      model.session().restore(text + "/step");
      assertEquals(3, total(model));
    }
    try (SavedModelBundle byText = SharedModels.acquire(text + "/export");
        SavedModelBundle byPath = SharedModels.acquire(folder.resolve("export"))) {
      addToTotal(byText, 1);
      assertEquals(8, total(byPath));
    }
  }

  private static void watch(Path versions, String text) throws IOException {
    ServedModel.write(versions, 1);
    try (ModelRegistry registry = ModelRegistry.builder().build()) {
      registry.register("path", ModelOptions.at(versions).watch(Duration.ofMillis(5)));
      registry.register("text", ModelOptions.at(text).watch(Duration.ofMillis(5)));
      ServedModel.write(versions, 2);
      for (ManagedModel model : registry.models()) {
        ServedModel.waitUntil(() -> answeringVersion(model) == 2);
      }
    }
  }
}
