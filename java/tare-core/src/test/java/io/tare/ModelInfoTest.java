package io.tare;

import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.model.ModelInfo;
import io.tare.proto.DataType;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@DetectLeaks
class ModelInfoTest {
  @TempDir Path folder;

  @Test
  void itDescribesAModelWhoseWeightsAreUnreadable() throws IOException {
    Models.copy("keras2_with_optimizer", folder);
    Path shard = folder.resolve("variables/variables.data-00000-of-00001");
    Files.write(shard, new byte[(int) Files.size(shard)]);

    ModelInfo info = ModelInfo.read(folder);
    assertEquals(ModelInfo.Kind.KERAS, info.kind());
    assertEquals(folder.toString(), info.location());
    assertTrue(info.producer().orElseThrow().startsWith("2."));
    ModelInfo.SignatureInfo signature = info.signatures().get(0);
    assertEquals("serving_default", signature.key());
    assertTrue(signature.isServing() && signature.error().isEmpty());
    assertEquals(DataType.DT_INT32, signature.inputs().get(0).dataType());
    assertArrayEquals(new long[] {-1, 2}, signature.inputs().get(0).shape().asArray());
    assertEquals("dense", signature.outputs().get(0).key());
    assertEquals(2 * 500 * 16 * 4, (double) info.memory().leftOnDiskBytes(), 2000);
    try (SavedModelBundle model = Models.load("keras2_with_optimizer")) {
      assertEquals(1, (double) info.memory().weightBytes() / model.memory().weightBytes(), 0.1);
      assertEquals(1, (double) info.memory().totalBytes() / model.memory().totalBytes(), 0.1);
    }
  }

  @Test
  void itTellsTheKindsAndTagsApart() throws IOException {
    Path zip = Files.write(folder.resolve("model.zip"), Models.zip("v2_counter", ""));
    assertEquals(ModelInfo.Kind.GENERIC, ModelInfo.read("jar:" + zip.toUri() + "!/").kind());
    ModelInfo training = ModelInfo.read(Models.path("v1_sharded").toUri(), "gpu", "train");
    assertEquals(ModelInfo.Kind.ESTIMATOR, training.kind());
    assertEquals(List.of("gpu", "train"), training.tags());
    assertEquals(2, training.tagSets().size());
    ModelInfo frozen = ModelInfo.read(Models.path("frozen_dense.pb"));
    assertEquals(ModelInfo.Kind.FROZEN_GRAPH, frozen.kind());
    assertEquals("x:0", frozen.inputs().get(0).key());
    assertEquals("y:0", frozen.outputs().get(0).key());
  }

  @Test
  void itListsTheMissingOpsOfAModelThatWouldNotLoad() {
    ModelInfo info = ModelInfo.read(Models.path("missing_op_reached"));
    assertEquals(List.of("EagerPyFunc", "PyFunc"), info.missingOps());
    assertEquals(info.missingOps(), info.signatures().get(0).missingOps());
  }

  @Test
  void anotherFormatIsNamed() throws IOException {
    Path keras = Files.write(folder.resolve("model.h5"), new byte[8]);
    assertFails(IllegalArgumentException.class, () -> ModelInfo.read(keras), "model.export");
  }
}
