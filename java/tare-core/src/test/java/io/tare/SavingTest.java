package io.tare;

import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.proto.DataType;
import io.tare.types.TFloat32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
class SavingTest {
  private static final List<String> CHECKPOINT = List.of("step.data-00000-of-00001", "step.index");

  @TempDir Path folder;

  @Test
  void aBuiltGraphGetsBackWhatItLastSaved() throws IOException {
    try (Trainee first = new Trainee(1, 2);
        Trainee second = new Trainee(0, 0)) {
      first.session.save(prefix());
      first.train();
      first.session.save(prefix());
      second.session.restore(prefix());
      assertArrayEquals(new float[] {4, 6}, second.answer());
      assertEquals(CHECKPOINT, names(folder));
    }
  }

  @Test
  void aRestoreThatDoesNotFitNamesTheVariableAndChangesNone() throws IOException {
    try (Trainee saved = new Trainee(1, 2);
        Trainee wider = new Trainee(5, 5, 5)) {
      saved.train();
      saved.session.save(prefix());
      assertFails(IllegalArgumentException.class, () -> wider.session.restore(prefix()), "'scale'");
      assertArrayEquals(new float[] {6, 6, 6}, wider.answer());

      saved.train();
      Path shard = folder.resolve(CHECKPOINT.get(0));
      byte[] bytes = Files.readAllBytes(shard);
      bytes[bytes.length - 1]++;
      Files.write(shard, bytes);
      assertFails(TensorFlowException.class, () -> saved.session.restore(prefix()), "'scale'");
      assertArrayEquals(new float[] {7, 11}, saved.answer());
    }
  }

  @Test
  void aFailedSaveOrExportLeavesThePreviousOne() throws IOException {
    String model = folder.resolve("model").toString();
    try (Trainee failing = new Trainee(1, 2);
        Trainee reader = new Trainee(0, 0)) {
      failing.session.save(prefix());
      failing.function.save(model);
      failing.train();
      failing.tf.withName("unset").variable(Shape.scalar(), TFloat32.class);
      assertFails(TensorFlowException.class, () -> failing.session.save(prefix()), "'unset'");
      assertFails(IOException.class, () -> failing.function.save(model), "'unset'");
      reader.session.restore(prefix());
      assertArrayEquals(new float[] {2, 3}, reader.answer());
    }
    assertEquals(List.of("model", CHECKPOINT.get(0), CHECKPOINT.get(1)), names(folder));
    assertAnswers(model, 2, 3);
  }

  @Test
  void aBundleFromPythonIsSavedAndRestoredByItsOwnSaver() throws IOException {
    try (SavedModelBundle counter = Models.load("v2_counter")) {
      Models.addToTotal(counter, 4);
      counter.session().save(prefix());
      Models.addToTotal(counter, 4);
      counter.session().restore(prefix());
      assertEquals(5, Models.total(counter));
      counter.session().restore(Models.path("v2_counter/variables/variables").toString());
      assertEquals(1, Models.total(counter));
    }
    assertEquals(CHECKPOINT, names(folder));
  }

  @Test
  void anImportedGraphUsesTheSaverThatItHas() {
    try (SavedModelBundle model = Models.load("v1_sharded");
        Graph graph = new Graph();
        Session session = new Session(graph)) {
      model.session().run("advance");
      model.session().save(prefix());
      graph.importGraphDef(model.graph().toGraphDef());
      session.restore(prefix());
      try (Result result = session.runner().fetch("global_step").run()) {
        assertEquals(8, ((TInt64) result.get(0)).getLong());
      }
    }
  }

  @Test
  void anExportReplacesTheModelAndSparesOtherFiles() throws IOException {
    Files.writeString(folder.resolve("notes.txt"), "mine");
    try (Trainee trainee = new Trainee(1, 2)) {
      trainee.function.save(folder.toString());
      trainee.train();
      trainee.function.save(folder.toString());
    }
    assertAnswers(folder.toString(), 4, 6);
    assertEquals(List.of("notes.txt", "saved_model.pb", "variables"), names(folder));
  }

  @Test
  void loadedModelsAreExportedWithTheirTablesAndAssets() throws IOException {
    for (String name : List.of("vocabulary_asset", "mutable_table", "init_legacy_op")) {
      try (SavedModelBundle model = Models.load(name)) {
        export(model, folder.resolve(name));
      }
      try (SavedModelBundle copy = SavedModelBundle.load(folder.resolve(name))) {
        Models.assertKnowsWords(copy);
      }
    }
  }

  @Test
  void aModelFromAZipIsExportedOnlyIfItKeptItsAssets() throws IOException {
    byte[] zip = Models.zip("vocabulary_asset", "");
    Path copy = folder.resolve("copy");
    try (SavedModelBundle plain = SavedModelBundle.loader(zip).load();
        SavedModelBundle keeping = SavedModelBundle.loader(zip).keepAssets().load()) {
      assertFails(IOException.class, () -> export(plain, copy), "keepAssets()");
      assertFalse(Files.exists(copy));
      export(keeping, copy);
    }
    try (SavedModelBundle model = SavedModelBundle.load(copy)) {
      Models.assertKnowsWords(model);
    }
  }

  @Test
  void aBuiltGraphsVocabularyFileBecomesAnAsset() throws IOException {
    Path words = Files.writeString(folder.resolve("words.txt"), "tare\ngross\nnet\ngröße\n");
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Ops init = tf.withInitScope();
      Output<?> table =
          graph
              .opBuilder("HashTableV2", "table", init.scope())
              .setAttr("key_dtype", DataType.DT_STRING)
              .setAttr("value_dtype", DataType.DT_INT64)
              .build()
              .output(0);
      graph
          .opBuilder("InitializeTableFromTextFileV2", "fill", init.scope())
          .addInput(table)
          .addInput(init.constant(words.toString()).asOutput())
          .setAttr("key_index", -2)
          .setAttr("value_index", -1)
          .build();
      Placeholder<TString> keys = tf.placeholder(TString.class);
      Operand<TInt64> ids = tf.lookupTableFind(table, keys, tf.constant(-1L));
      Signature signature = Signature.builder().input("words", keys).output("ids", ids).build();
      session.function(signature).save(folder.resolve("model").toString());
    }
    Files.delete(words);
    try (SavedModelBundle model = SavedModelBundle.load(folder.resolve("model"))) {
      Models.assertKnowsWords(model);
    }
  }

  @Test
  void anExporterNeedsOneSessionAndDistinctSignatures() {
    try (Trainee one = new Trainee(1)) {
      SavedModelBundle.Exporter exporter = SavedModelBundle.exporter(folder.toString());
      assertFails(IllegalStateException.class, exporter::export, "needs a function");
      exporter.withFunction(one.function);
      assertFails(
          IllegalArgumentException.class, () -> exporter.withFunction(one.function), "already");
    }
  }

  static void export(SavedModelBundle model, Path to) throws IOException {
    SessionFunction[] functions = model.functions().toArray(new SessionFunction[0]);
    SavedModelBundle.exporter(to.toString()).withFunctions(functions).export();
  }

  private static void assertAnswers(String model, float... expected) {
    try (SavedModelBundle loaded = SavedModelBundle.load(model)) {
      assertArrayEquals(expected, Models.apply(loaded.function("serving_default"), 1));
    }
  }

  private String prefix() {
    return folder.resolve("step").toString();
  }

  private static List<String> names(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files.map(file -> file.getFileName().toString()).sorted().toList();
    }
  }
}
