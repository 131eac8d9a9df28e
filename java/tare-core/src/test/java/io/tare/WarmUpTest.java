package io.tare;

import static io.tare.Failures.assertFails;
import static java.nio.ByteOrder.LITTLE_ENDIAN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;

import com.google.protobuf.ByteString;
import com.google.protobuf.UnknownFieldSet;
import io.tare.junit.DetectLeaks;
import io.tare.memory.TensorScope;
import io.tare.model.ManagedModel;
import io.tare.model.ModelLoadException;
import io.tare.model.ModelMemory;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.op.Op;
import io.tare.op.Ops;
import io.tare.proto.DataType;
import io.tare.proto.TensorProto;
import io.tare.types.TFloat32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class WarmUpTest {
  /**
   * Written by TensorFlow 2.18 from the messages of tensorflow-serving-api: a prediction of {@code
   * hold} with a length of 7, and then for {@code examples} a classification of two, a
   * multi-inference of three with a context, and a regression of one.
   */
  private static final byte[] REQUESTS =
      Base64.getMimeDecoder()
          .decode(
              """
              JgAAAAAAAABzT+MAMiQKIgoJCgFtGgRob2xkEhUKBmxlbmd0aBILCAMSBBICCAE6AQc2O/7tNAAAAAAAAABe
              MxdcEjIKMAoKGghleGFtcGxlcxIiCiAKDgoMCgoKAWESBRoDCgEACg4KDAoKCgFhEgUaAwoBAYqm09YsAAAA
              AAAAAPSuzEUiKgooCgwKChoIZXhhbXBsZXMSGBIWCgAKAAoAEg4KDAoKCgFiEgUaAwoBAbQIZdcWAAAAAAAA
              AE9hvigaFAoSCgoaCGV4YW1wbGVzEgQKAgoAWDxnZQ==
              """);

  @TempDir Path root;
  private ModelRegistry registry;
  private Turnstile turnstile;

  @BeforeEach
  void open() throws IOException {
    turnstile = new Turnstile();
    turnstile.open();
    registry = ModelRegistry.builder().build();
    ServedModel.write(root, 1, 400, ServedModel.HELD);
  }

  @AfterEach
  void close() {
    registry.close();
    turnstile.close();
  }

  @Test
  void recordedRequestsAreReplayedFromAFolderOrAZip(@TempDir Path other) throws IOException {
    record(REQUESTS);
    registry.register("folder", ModelOptions.at(root));
    assertEquals(List.of(7L, 2L, 3L, 1L), turnstile.sizes);

    turnstile.sizes.clear();
    Path zip = other.resolve("model.zip");
    Models.zip(root, "", Files.newOutputStream(zip));
    registry.register("zip", ModelOptions.at(zip));
    assertEquals(List.of(7L, 2L, 3L, 1L), turnstile.sizes);
  }

  @Test
  void aDamagedFileOrAFailingRequestRefusesTheVersion() throws IOException {
    record(Arrays.copyOf(REQUESTS, 80));
    assertRefused(ModelOptions.at(root), "record 2", "tf_serving_warmup_requests", "cut short");
    byte[] flipped = REQUESTS.clone();
    flipped[20] ^= 1;
    record(flipped);
    assertRefused(ModelOptions.at(root), "record 1", "checksum");
    record(REQUESTS);
    ServedModel.write(root, 1, 400, List.of("hold"));
    assertRefused(ModelOptions.at(root), "request 2", "no signature 'examples'");
    registry.register("cold", ModelOptions.at(root).warmUp(false));
  }

  @Test
  void aRecordedRequestCannotChooseAFile(@TempDir Path outside) throws IOException {
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Operand<TString> path = tf.placeholder(TString.class);
      Op write = tf.io.writeFile(path, tf.constant("written"));
      Operand<TString> done = tf.withControlDependencies(write).identity(path);
      try (Session session = new Session(graph)) {
        session
            .function(Signature.builder().input("path", path).output("done", done).build())
            .save(root.resolve("1").toString());
      }
    }
    Path chosen = outside.resolve("chosen");
    record(prediction("path", chosen.toString()));
    assertRefused(ModelOptions.at(root), "request 1", "may not write");
    assertFalse(Files.exists(chosen));

    ManagedModel allowed =
        registry.register("m", ModelOptions.at(root).loader(it -> it.allowWriting(chosen)));
    assertEquals("written", Files.readString(chosen));
    try (TString fed = TString.scalarOf(outside.resolve("fed").toString())) {
      allowed.call(Map.of("path", fed)).close();
    }
    assertEquals("written", Files.readString(outside.resolve("fed")));
  }

  @Test
  void withoutAFileEachSignatureIsTriedOnZerosUnlessItWritesState() {
    registry.register("m", ModelOptions.at(root));
    assertEquals(Set.of(0L, 1L), Set.copyOf(turnstile.sizes));

    ManagedModel table = registry.register("table", ModelOptions.at(Models.path("mutable_table")));
    try (TensorScope scope = TensorScope.open()) {
      TInt64 ids = (TInt64) table.call(Map.of("words", TString.vectorOf(""))).get(0);
      assertEquals(-1, ids.getLong(0));
    }
  }

  @Test
  void aWarmUpOfOnesOwnCanRefuseAVersion() {
    assertRefused(
        ModelOptions.at(root)
            .warmUp(
                bundle -> {
                  float y = ServedModel.output(bundle.call(ServedModel.ids(5)), "y").getFloat(0, 0);
                  throw new IllegalStateException("it answers " + y);
                }),
        "it answers 6.0");
  }

  @Test
  void theFirstCallPlansAndLoadsNothing(@TempDir Path folder) throws IOException {
    ManagedModel model =
        registry.register("m", ModelOptions.at(Models.copy("keras3_dense", folder)));
    // In place, so that a read through a file that is still open would fail too.
    for (Path file : Models.files(folder)) {
      Files.write(file, new byte[0]);
    }
    try (SavedModelBundle lease = model.lease();
        TensorScope scope = TensorScope.open()) {
      ModelMemory before = lease.memory();
      Shape shape = lease.function("serving_default").signature().getInputs().get("x").shape;
      model.call(Map.of("x", TFloat32.tensorOf(Shape.of(3, shape.get(1)))));
      ModelMemory after = lease.memory();
      assertEquals(before.graphBytes(), after.graphBytes());
      assertEquals(before.totalBytes(), after.totalBytes());
    }
  }

  /** The TFRecord of a {@code PredictionLog} whose request has one string. */
  private static byte[] prediction(String input, String value) {
    TensorProto tensor =
        TensorProto.newBuilder()
            .setDtype(DataType.DT_STRING)
            .addStringVal(ByteString.copyFromUtf8(value))
            .build();
    ByteString entry =
        field(1, ByteString.copyFromUtf8(input)).concat(field(2, tensor.toByteString()));
    byte[] log = field(6, field(1, field(2, entry))).toByteArray();
    byte[] length = ByteBuffer.allocate(8).order(LITTLE_ENDIAN).putLong(log.length).array();
    ByteBuffer record = ByteBuffer.allocate(log.length + 16).order(LITTLE_ENDIAN);
    for (byte[] part : List.of(length, log)) {
      CRC32C checksum = new CRC32C();
      checksum.update(part);
      record.put(part).putInt(Integer.rotateRight((int) checksum.getValue(), 15) + 0xA282EAD8);
    }
    return record.array();
  }

  private static ByteString field(int number, ByteString value) {
    var field = UnknownFieldSet.Field.newBuilder().addLengthDelimited(value).build();
    return UnknownFieldSet.newBuilder().addField(number, field).build().toByteString();
  }

  private void record(byte[] requests) throws IOException {
    Path folder = Files.createDirectories(root.resolve("1/assets.extra"));
    Files.write(folder.resolve("tf_serving_warmup_requests"), requests);
  }

  private void assertRefused(ModelOptions options, String... phrases) {
    assertFails(ModelLoadException.class, () -> registry.register("m", options), phrases);
    assertEquals(0, registry.liveBytes());
  }
}
