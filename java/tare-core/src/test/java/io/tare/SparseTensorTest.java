package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static io.tare.Models.assertRecorded;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.model.ModelInfo;
import io.tare.proto.MetaGraphDef;
import io.tare.proto.SavedModel;
import io.tare.proto.SignatureDef;
import io.tare.proto.TensorInfo;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TFloat64;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint16;
import io.tare.types.TUint8;
import io.tare.types.family.TType;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;

@DetectLeaks
class SparseTensorTest {
  private static TInt64 indices() {
    return TInt64.tensorOf(StdArrays.ndCopyOf(new long[][] {{0, 1}, {1, 2}}));
  }

  /** Its parts are closed by the time that it is used. */
  private static TFloat32 counts() {
    try (TInt64 indices = indices();
        TFloat32 values = TFloat32.vectorOf(2, 3);
        TInt64 shape = TInt64.vectorOf(2, 3)) {
      return TFloat32.sparseTensorOf(indices, values, shape);
    }
  }

  @Test
  void itOutlivesItsParts() {
    TFloat32 counts = counts();
    try (counts) {
      assertTrue(counts.isSparse());
      assertEquals(Shape.of(2, 3), counts.shape());
      assertEquals(3, counts.getFloat(1, 2));
      assertEquals(0, counts.getFloat(1, 1));
      assertEquals(32 + 8 + 16, counts.numBytes());
      assertFails(UnsupportedOperationException.class, counts::asRawTensor, "indices()");
    }
    assertClosed(() -> counts.getFloat(1, 2));
  }

  @Test
  void itsPartsOutliveItAndShareItsMemory() {
    try (TInt64 indices = indices();
        TInt32 values = TInt32.vectorOf(2, 3);
        TInt64 shape = TInt64.vectorOf(2, 3)) {
      try (TInt32 sparse = TInt32.sparseTensorOf(indices, values, shape)) {
        values.setInt(7, 0);
        assertEquals(7, sparse.getInt(0, 1));
      }
      assertEquals(7, values.getInt(0));
    }
  }

  @Test
  void everyTypeCanBeSparse() {
    List<TType> vectors =
        List.of(
            TFloat32.vectorOf(1, 2),
            TFloat64.vectorOf(1, 2),
            TFloat16.vectorOf(1, 2),
            TBfloat16.vectorOf(1, 2),
            TInt32.vectorOf(1, 2),
            TInt64.vectorOf(1, 2),
            TUint8.vectorOf((byte) 1, (byte) 2),
            TUint16.vectorOf((short) 1, (short) 2),
            TBool.vectorOf(false, true),
            TString.vectorOf("a", "b"));
    for (TType values : vectors) {
      try (values;
          TInt64 indices = indices();
          TInt64 shape = TInt64.vectorOf(2, 3);
          TType sparse = SparseTensor.of(indices, values, shape).asTypedTensor()) {
        assertInstanceOf(values.type(), sparse);
        assertEquals(values.type(), sparse.type());
        assertEquals(((NdArray<?>) values).getObject(1), ((NdArray<?>) sparse).getObject(1, 2));
      }
    }
  }

  @Test
  void sparseStringsKeepTheirCharsetAndAreEmptyElsewhere() {
    try (TInt64 indices = indices();
        TString values = TString.vectorOf("a", "é").using(StandardCharsets.ISO_8859_1);
        TInt64 shape = TInt64.vectorOf(2, 3);
        TString sparse = TString.sparseTensorOf(indices, values, shape)) {
      assertEquals("Ã©", sparse.getObject(1, 2));
      assertEquals("é", sparse.using(StandardCharsets.UTF_8).getObject(1, 2));
      assertEquals("", sparse.getObject(0, 0));
      assertArrayEquals(new byte[] {'a'}, sparse.asBytes().getObject(0, 1));
    }
  }

  @Test
  void partsThatDoNotFitAreRefused() {
    try (TInt64 indices = indices();
        TInt64 three = TInt64.vectorOf(1, 2, 3);
        TInt64 two = TInt64.vectorOf(2, 3);
        TInt64 negative = TInt64.vectorOf(2, -3)) {
      Class<IllegalArgumentException> refusal = IllegalArgumentException.class;
      assertFails(refusal, () -> SparseTensor.of(indices, three, two), "[2, 2], [3] and [2]");
      assertFails(refusal, () -> SparseTensor.of(indices, two, three), "[2, 2], [2] and [3]");
      assertFails(refusal, () -> SparseTensor.of(two, two, two), "[n, rank]");
      assertFails(refusal, () -> SparseTensor.of(indices, two, negative), "negative");
    }
  }

  @Test
  void aModelWithASparseInputIsInspectedLoadedAndCalled() throws IOException {
    ModelInfo.TensorInfo input =
        ModelInfo.read(Models.path("sparse_input")).signatures().get(0).inputs().get(0);
    assertEquals(
        List.of("counts/indices:0", "counts/values:0", "counts/shape:0"), input.tensorNames());
    try (SavedModelBundle model = Models.load("sparse_input");
        TFloat32 counts = counts();
        TFloat32 dense = TFloat32.vectorOf(1);
        Result result = model.call(Map.of("counts", counts))) {
      assertRecorded("sparse_input", result.get(0));
      assertFails(
          IllegalArgumentException.class,
          () -> model.call(Map.of("counts", dense)),
          "a SparseTensor for 'counts'");
    }
  }

  @Test
  void sparseAndCompositeOutputsComeBesideDenseOnes(@TempDir Path folder) throws IOException {
    Path file = Models.copy("sparse_input", folder).resolve("saved_model.pb");
    SavedModel.Builder saved = SavedModel.parseFrom(Files.readAllBytes(file)).toBuilder();
    MetaGraphDef.Builder graph = saved.getMetaGraphsBuilder(0);
    SignatureDef.Builder signature = graph.getSignatureDefOrThrow("serving_default").toBuilder();
    TensorInfo.Builder composite = TensorInfo.newBuilder();
    composite.getCompositeTensorBuilder().addComponentsBuilder().setName("counts/values:0");
    signature.putOutputs("echo", signature.getInputsOrThrow("counts"));
    signature.putOutputs("ragged", composite.build());
    graph.putSignatureDef("serving_default", signature.build());
    Files.write(file, saved.build().toByteArray());

    try (SavedModelBundle model = SavedModelBundle.load(folder);
        TFloat32 counts = counts();
        Result result = model.call(Map.of("counts", counts))) {
      assertEquals(List.of("echo", "ragged/0", "scaled"), List.copyOf(result.keySet()));
      assertTrue(result.get(0).isSparse());
      assertEquals(3, ((TFloat32) result.get(0)).getFloat(1, 2));
      assertEquals(3, ((TFloat32) result.get(1)).getFloat(1));
      assertRecorded("sparse_input", result.get(2));
    }
  }
}
