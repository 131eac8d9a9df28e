package io.tare.spark;

import static io.tare.spark.LocalSpark.assertMentions;
import static io.tare.spark.LocalSpark.cells;
import static io.tare.spark.LocalSpark.column;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.commons.io.FileUtils;
import org.apache.spark.ml.Pipeline;
import org.apache.spark.ml.PipelineModel;
import org.apache.spark.ml.PipelineStage;
import org.apache.spark.ml.feature.VectorAssembler;
import org.apache.spark.ml.param.ParamMap;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.DisabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.function.Executable;

class PipelineTest extends SparkTest {
  /** Never write this again: a new format gets a new folder beside it. */
  private static final Path FORMAT_1 = Path.of("src/test/saved/format-1");

  private Path copy(Path from, String to) throws IOException {
    FileUtils.copyDirectory(from.toFile(), folder.resolve(to).toFile());
    return folder.resolve(to);
  }

  @Test
  void aSavedPipelineHasItsModelInside() throws IOException {
    Path original = copy(Models.path("v2_counter"), "original");
    TareTransformer counter = Models.at(original).setOutputCol("y", "a b").setVectorCols("a b");
    FileUtils.deleteDirectory(original.toFile());
    VectorAssembler assembler =
        new VectorAssembler().setInputCols(new String[] {"x", "a b"}).setOutputCol("both");
    Dataset<Row> rows = column("float", 1f, 2f);
    Pipeline pipeline = new Pipeline().setStages(new PipelineStage[] {counter, assembler});
    pipeline.fit(rows).save(folder.resolve("saved").toString());

    Path moved = Files.move(folder.resolve("saved"), folder.resolve("another machine"));
    PipelineModel loaded = PipelineModel.load(moved.toString());
    assertEquals("[[1.0,3.0], [2.0,5.0]]", cells(loaded.transform(rows), "both"));
    assertEquals(counter.uid(), loaded.stages()[0].uid());
  }

  @Test
  void whatWasLoadedCanBeSavedOverItself() throws IOException {
    String path = folder.resolve("saved").toString();
    Models.exported("v2_counter").setBatchSize(7).save(path);
    TareTransformer.load(path).setBatched(false).write().overwrite().save(path);
    TareTransformer loaded = TareTransformer.load(path);
    assertEquals(7, loaded.getBatchSize());
    assertFalse(loaded.getBatched());
    assertFalse(loaded.isSet(loaded.idleSeconds()));
    assertEquals("[[3.0]]", cells(loaded.transform(column("array<float>", new float[] {1})), "y"));
  }

  @Test
  void theFirstFormatStillOpens() {
    TareTransformer loaded = TareTransformer.load(FORMAT_1.toString());
    assertEquals(
        "[2, null, 3]", cells(loaded.transform(column("string", "net", null, "größe")), "word.id"));
    assertEquals(2, loaded.getBatchSize());
  }

  @Test
  void aLaterFormatOrADamagedCopyIsRefused() throws IOException {
    Path later = copy(FORMAT_1, "later");
    Path metadata = later.resolve("metadata/part-00000");
    Files.writeString(
        metadata, Files.readString(metadata).replace("\"tareFormat\":1", "\"tareFormat\":2"));
    assertMentions(
        assertThrows(IllegalArgumentException.class, () -> TareTransformer.load(later.toString())),
        "is in format 2");

    Path damaged = copy(FORMAT_1, "damaged");
    Files.write(damaged.resolve("model.zip"), new byte[] {'P', 'K'});
    assertMentions(
        assertThrows(
            IllegalArgumentException.class, () -> TareTransformer.load(damaged.toString())),
        "model.zip is damaged");
    assertThrows(UncheckedIOException.class, () -> TareTransformer.load(folder.toString()));
  }

  @Test
  void aPasswordInAPathIsInNoMessage() {
    String path = "nosuchscheme://user:secret@lake/model";
    for (Executable reading :
        List.<Executable>of(
            () -> TareTransformer.load(path), () -> new TareTransformer().setModel(path))) {
      String message = assertThrows(UncheckedIOException.class, reading).getMessage();
      assertTrue(message.contains("//user@lake/model") && !message.contains("secret"), message);
    }
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void aLoopOfLinksIsRefusedAndAPipeIsNotWaitedFor() throws Exception {
    Path model = copy(Models.path("v2_counter"), "model");
    Path assets = Files.createDirectories(model.resolve("assets"));
    assertEquals(0, new ProcessBuilder("mkfifo", assets + "/pipe").start().waitFor());
    assertEquals("[11.0]", cells(Models.at(model).transform(column("float", 5f)), "y"));

    Files.createSymbolicLink(assets.resolve("one"), assets);
    Files.createSymbolicLink(assets.resolve("other"), assets);
    assertMentions(assertThrows(UncheckedIOException.class, () -> Models.at(model)), "link");
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void anAssetMayLeadOnlyToWhereTheGraphIs() throws IOException {
    Path model = copy(Models.path("v2_counter"), "model");
    Path store = Files.createDirectory(folder.resolve("store"));
    Files.createSymbolicLink(
        Files.createDirectories(model.resolve("assets")).resolve("words"),
        Files.writeString(store.resolve("words"), "tare"));
    assertMentions(
        assertThrows(UncheckedIOException.class, () -> Models.at(model)),
        "assets/words leads out of the model");

    Path graph = model.resolve("saved_model.pb");
    Files.createSymbolicLink(graph, Files.move(graph, store.resolve("graph")));
    assertEquals("[11.0]", cells(Models.at(model).transform(column("float", 5f)), "y"));
  }

  @Test
  @DisabledOnOs(OS.WINDOWS)
  void anExtraAssetMayNotLeadOutOfTheModel() throws IOException {
    Path model = copy(Models.path("v2_counter"), "model");
    Files.createSymbolicLink(
        Files.createDirectories(model.resolve("assets.extra")).resolve("labels"),
        Files.writeString(folder.resolve("private"), "tare"));
    assertMentions(
        assertThrows(UncheckedIOException.class, () -> Models.at(model)),
        "assets.extra/labels leads out of the model");
  }

  @Test
  void aRefusedSetterChangesNothing() {
    TareTransformer counter = Models.exported("v2_counter");
    assertThrows(NullPointerException.class, () -> counter.setInputCol("x", null));
    assertEquals("[11.0]", cells(counter.transform(column("float", 5f)), "y"));
  }

  @Test
  void aParamMapCanChooseAnotherModel() {
    TareTransformer transformer = Models.exported("v2_counter");
    ParamMap other =
        new ParamMap().put(transformer.model(), Models.path("missing_op_unreached").toString());
    assertEquals("[6.0]", cells(transformer.transform(column("float", 5f), other), "y"));
    assertEquals("[11.0]", cells(transformer.transform(column("float", 5f)), "y"));
  }

  @Test
  void theHighestWholeVersionOnAHadoopFileSystemIsTaken() throws IOException {
    copy(Models.path("missing_op_unreached"), "versions/9");
    copy(Models.path("v2_counter"), "versions/10");
    Files.createDirectory(folder.resolve("versions/11"));
    // A scheme that only Hadoop, with the session's configuration, can resolve.
    spark
        .sparkContext()
        .hadoopConfiguration()
        .set(
            "fs.viewfs.mounttable.lake.link./counter",
            folder.resolve("versions").toUri().toString());
    TareTransformer transformer = new TareTransformer().setModel("viewfs://lake/counter");
    assertEquals("[11.0]", cells(transformer.transform(column("float", 5f)), "y"));
  }
}
