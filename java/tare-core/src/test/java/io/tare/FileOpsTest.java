package io.tare;

import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import io.tare.exceptions.TFPermissionDeniedException;
import io.tare.junit.DetectLeaks;
import io.tare.op.Ops;
import io.tare.proto.GraphDef;
import io.tare.types.TString;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@DetectLeaks
class FileOpsTest {
  @TempDir Path folder;

  @Test
  void aBuiltGraphReachesAnyPathAndRereadsItEachRun() throws IOException {
    Path file = folder.resolve("new/file");
    try (Graph graph = filing(file);
        Session session = new Session(graph)) {
      session.run("write");
      assertEquals("written", read(session.runner()));
      Files.writeString(file, "changed");
      assertEquals("changed", read(session.runner()));
    }
  }

  @Test
  void anImportedGraphReachesAPathOnlyInTheRunThatFeedsIt() throws IOException {
    Path file = Files.writeString(folder.resolve("file"), "private");
    try (Graph graph = imported(file);
        Session session = new Session(graph);
        TString path = TString.scalarOf(file.toString())) {
      assertEquals("private", read(session.runner().feed("path", path)));
      assertRefused(() -> read(session.runner()), "allowReading");
      assertRefused(() -> session.run("write"), "allowWriting");
      assertEquals("private", Files.readString(file));
    }
  }

  @Test
  void theProgramCanAllowReadingAndThenWriting() throws IOException {
    try (Graph graph = imported(Files.writeString(folder.resolve("file"), "old"));
        Session session = new Session(graph).allowReading(folder)) {
      assertEquals("old", read(session.runner()));
      assertRefused(() -> session.run("write"), "allowWriting");
      session.allowWriting(folder).run("write");
      assertEquals("written", read(session.runner()));
    }
  }

  @Test
  void neitherDotsNorLinksLeadOutOfAnAllowedFolder() throws IOException {
    Path allowed = Files.createDirectory(folder.resolve("allowed"));
    Files.createSymbolicLink(allowed.resolve("link"), folder);
    for (String path : List.of("../file", "link/file", "absent/../../file")) {
      try (Graph graph = imported(allowed.resolve(path));
          Session session = new Session(graph).allowWriting(allowed)) {
        assertRefused(() -> session.run("write"), "may not write");
      }
    }
    assertFalse(Files.exists(folder.resolve("file")));
  }

  @Test
  void aModelReadsItsOwnFolderAndWhatItsLoaderAllows() throws IOException {
    Path model = folder.resolve("model");
    for (Path file : List.of(model.resolve("own"), folder.resolve("other"))) {
      try (Graph graph = filing(file);
          Session session = new Session(graph)) {
        session.run("write");
        Signature signature = Signature.builder().output("y", graph.output("read")).build();
        session.function(signature).save(model.toString());
      }
      try (SavedModelBundle plain = SavedModelBundle.load(model);
          SavedModelBundle trusted = SavedModelBundle.loader(model).allowReading(file).load()) {
        assertEquals("written", read(trusted.session().runner()));
        assertRefused(() -> plain.session().run("write"), "allowWriting");
        if (file.startsWith(model)) {
          assertEquals("written", read(plain.session().runner()));
        } else {
          assertRefused(() -> read(plain.session().runner()), "allowReading");
        }
      }
    }
  }

  @Test
  void printingGoesToTheLoggerAndLeavesStandardErrorEmpty() throws Exception {
    assertEquals("[WARNING two\\nlines]", ChildJvm.run(FileOpsTest.class, "print").strip());
  }

  static void print() {
    List<String> records = new ArrayList<>();
    Logger logger = Logger.getLogger("io.tare.graph");
    logger.setFilter(record -> !records.add(record.getLevel() + " " + record.getMessage()));
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      session.run(
          tf.print(tf.constant("two\nlines"), io.tare.op.core.Print.outputStream("log(warning)")));
    }
    logger.setFilter(null);
    System.out.println(records);
  }

  private static Graph filing(Path file) {
    Graph graph = new Graph();
    Ops tf = Ops.create(graph);
    Operand<TString> path = tf.withName("path").constant(file.toString());
    tf.withName("read").io.readFile(path);
    tf.withName("write").io.writeFile(path, tf.constant("written"));
    return graph;
  }

  private static Graph imported(Path file) {
    try (Graph built = filing(file)) {
      GraphDef definition = built.toGraphDef();
      Graph graph = new Graph();
      graph.importGraphDef(definition);
      return graph;
    }
  }

  private static String read(Session.Runner runner) {
    try (Result result = runner.fetch("read").run()) {
      return ((TString) result.get(0)).getObject();
    }
  }

  private static void assertRefused(Runnable action, String phrase) {
    assertFails(TFPermissionDeniedException.class, action::run, phrase);
  }
}
