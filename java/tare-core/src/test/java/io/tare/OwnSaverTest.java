package io.tare;

import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.google.protobuf.TextFormat;
import io.tare.exceptions.TFPermissionDeniedException;
import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.proto.ConfigProto;
import io.tare.proto.GraphDef;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** An imported graph's saver is part of the model, and is trusted no more than the rest. */
@DetectLeaks
class OwnSaverTest {
  /** Saving and restoring both run the node that is named in it. */
  private static final String SAVER =
      """
      node { name: "save/Const" op: "Const"
        attr { key: "dtype" value { type: DT_STRING } }
        attr { key: "value" value { tensor { dtype: DT_STRING string_val: "model" } } } }
      node { name: "save/restore_all" op: "NoOp" input: "^%1$s" }
      node { name: "save/control_dependency" op: "Identity" input: ["save/Const", "^%1$s"]
        attr { key: "T" value { type: DT_STRING } } }
      node { name: "write" op: "WriteFile" input: ["save/Const", "save/Const"] }
      """
          + LoadTimeoutTest.ENDLESS_LOOP;

  @TempDir Path folder;
  private String prefix;

  @BeforeEach
  void writeCheckpoint() {
    prefix = folder.resolve("step").toString();
    try (SavedModelBundle model = Models.load("v2_counter")) {
      model.session().save(prefix);
    }
  }

  @Test
  void theSessionsTimeoutStopsOneThatNeverEnds() throws IOException {
    try (Session session = sessionWhoseSaverRuns("loop", 50)) {
      assertFails(TensorFlowException.class, () -> session.save(prefix), "timeout of 50ms");
      assertFails(TensorFlowException.class, () -> session.restore(prefix), "timeout of 50ms");
    }
  }

  @Test
  void aRestoreWritesNoFile() throws IOException {
    try (Session session = sessionWhoseSaverRuns("write", 0)) {
      assertFails(TFPermissionDeniedException.class, () -> session.restore(prefix), "not write");
    }
    assertFalse(Files.exists(Path.of(prefix)));
  }

  private static Session sessionWhoseSaverRuns(String node, long timeout) throws IOException {
    try (Graph graph = new Graph()) {
      graph.importGraphDef(TextFormat.parse(SAVER.formatted(node), GraphDef.class));
      return new Session(graph, ConfigProto.newBuilder().setOperationTimeoutInMs(timeout).build());
    }
  }
}
