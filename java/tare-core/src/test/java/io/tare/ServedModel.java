package io.tare;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.google.protobuf.TextFormat;
import io.tare.memory.TensorScope;
import io.tare.model.ManagedModel;
import io.tare.proto.DataType;
import io.tare.proto.MetaGraphDef;
import io.tare.proto.SavedModel;
import io.tare.proto.SignatureDef;
import io.tare.proto.TensorInfo;
import io.tare.proto.TensorShapeProto;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import org.tensorflow.ndarray.StdArrays;

/**
 * Writes versions of a model for a registry to serve. Their signatures are:
 *
 * <ul>
 *   <li>{@code serving_default}: {@code y = weights[ids] + ids}, where each weight is the version's
 *       number, and {@code sum}, the sum of each row of ids;
 *   <li>{@code flat}: that {@code y} as one vector, so without a row for each of the input's;
 *   <li>{@code spread}: fills {@code length} floats;
 *   <li>{@code square}: multiplies two matrices whose shape is {@code length};
 *   <li>{@code loop}: goes round while {@code go} is true;
 *   <li>{@code pair}, if asked for: each row's sum twice, in a shape that is declared open;
 *   <li>{@code store}, if asked for: as {@code spread}, and writes a variable;
 *   <li>{@code save}, if asked for: writes {@code contents} to the file {@code path};
 *   <li>{@code hold} and {@code examples}, if asked for: give the floats of {@code spread}, or
 *       strings, to the op of {@link Turnstile}.
 * </ul>
 */
final class ServedModel {
  static final List<String> PLAIN = List.of("serving_default", "flat", "spread", "square", "loop");
  static final List<String> HELD = List.of("serving_default", "spread", "hold", "examples");

  private static final String GRAPH =
      """
      node { name: 'ids' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INT32 } } }
      node { name: 'weights' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor { dtype: DT_FLOAT tensor_shape { dim { size: %d } } float_val: %d } } } }
      node { name: 'found' op: 'Gather' input: ['weights', 'ids'] attr { key: 'Tparams' value { type: DT_FLOAT } } attr { key: 'Tindices' value { type: DT_INT32 } } }
      node { name: 'floats' op: 'Cast' input: 'ids' attr { key: 'SrcT' value { type: DT_INT32 } } attr { key: 'DstT' value { type: DT_FLOAT } } }
      node { name: 'y' op: 'AddV2' input: ['found', 'floats'] FLOAT }
      node { name: 'last' op: 'Const' attr { key: 'dtype' value { type: DT_INT32 } } attr { key: 'value' value { tensor { dtype: DT_INT32 tensor_shape { dim { size: 1 } } int_val: -1 } } } }
      node { name: 'sum' op: 'Sum' input: ['floats', 'last'] FLOAT }
      node { name: 'pair' op: 'Pack' input: ['sum', 'sum'] FLOAT attr { key: 'N' value { i: 2 } } attr { key: 'axis' value { i: 1 } } }
      node { name: 'flat' op: 'Reshape' input: ['y', 'last'] FLOAT }
      node { name: 'length' op: 'Placeholder' attr { key: 'dtype' value { type: DT_INT32 } } }
      node { name: 'one' op: 'Const' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'value' value { tensor { dtype: DT_FLOAT float_val: 1 } } } }
      node { name: 'ones' op: 'Fill' input: ['length', 'one'] FLOAT }
      node { name: 'spread' op: 'Sum' input: ['ones', 'last'] FLOAT }
      node { name: 'square' op: 'MatMul' input: ['ones', 'ones'] FLOAT }
      node { name: 'held' op: 'Turnstile' input: 'ones' }
      node { name: 'hold' op: 'Neg' input: 'held' FLOAT }
      node { name: 'strings' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }
      node { name: 'seen' op: 'Turnstile' input: 'strings' }
      node { name: 'examples' op: 'Neg' input: 'seen' FLOAT }
      node { name: 'path' op: 'Placeholder' attr { key: 'dtype' value { type: DT_STRING } } }
      node { name: 'file' op: 'WriteFile' input: ['path', 'strings'] }
      node { name: 'save' op: 'Identity' input: ['one', '^file'] FLOAT }
      node { name: 'go' op: 'Placeholder' attr { key: 'dtype' value { type: DT_BOOL } } }
      node { name: 'enter' op: 'Enter' input: 'go' BOOL attr { key: 'frame_name' value { s: 'f' } } }
      node { name: 'merge' op: 'Merge' input: ['enter', 'next'] BOOL attr { key: 'N' value { i: 2 } } }
      node { name: 'cond' op: 'LoopCond' input: 'merge' }
      node { name: 'switch' op: 'Switch' input: ['merge', 'cond'] BOOL }
      node { name: 'body' op: 'LogicalAnd' input: ['switch:1', 'switch:1'] }
      node { name: 'next' op: 'NextIteration' input: 'body' BOOL }
      node { name: 'loop' op: 'Exit' input: 'switch' BOOL }
      """
          .replace(" BOOL", " attr { key: 'T' value { type: DT_BOOL } }")
          .replace(" FLOAT", " attr { key: 'T' value { type: DT_FLOAT } }");

  private static final String STORE =
      """
      node { name: 'state' op: 'VarHandleOp' attr { key: 'dtype' value { type: DT_FLOAT } } attr { key: 'shape' value { shape {} } } attr { key: 'shared_name' value { s: 'state' } } }
      node { name: 'write' op: 'AssignVariableOp' input: ['state', 'one'] attr { key: 'dtype' value { type: DT_FLOAT } } }
      node { name: 'store' op: 'Identity' input: ['spread', '^write'] attr { key: 'T' value { type: DT_FLOAT } } }
      """;

  private ServedModel() {}

  static Path write(Path root, int version) throws IOException {
    return write(root, version, 400, PLAIN);
  }

  /** Writes the version's folder under {@code root}, and returns that. */
  static Path write(Path root, int version, int weightBytes, List<String> signatures)
      throws IOException {
    MetaGraphDef.Builder graph = MetaGraphDef.newBuilder();
    graph.getMetaInfoDefBuilder().addTags("serve");
    String nodes = GRAPH.formatted(weightBytes / 4, version);
    TextFormat.merge(
        signatures.contains("store") ? nodes + STORE : nodes, graph.getGraphDefBuilder());
    signatures.forEach(key -> graph.putSignatureDef(key, signature(key)));
    Path folder = Files.createDirectories(root.resolve(String.valueOf(version)));
    byte[] model = SavedModel.newBuilder().addMetaGraphs(graph).build().toByteArray();
    Files.write(folder.resolve("saved_model.pb"), model);
    return root;
  }

  /** One row of ids, in the current scope. */
  static Map<String, Tensor> ids(int... row) {
    return Map.of("ids", TInt32.tensorOf(StdArrays.ndCopyOf(new int[][] {row})));
  }

  static Map<String, Tensor> length(int... sizes) {
    return Map.of("length", TInt32.vectorOf(sizes));
  }

  static int answeringVersion(ManagedModel model) {
    return TensorScope.tidy(() -> (int) output(model.call(ids(0)), "y").getFloat(0, 0));
  }

  static TFloat32 output(Result result, String key) {
    return (TFloat32) result.get(key).orElseThrow();
  }

  static <T extends Throwable> T failureOf(Class<T> type, CompletableFuture<Result> call) {
    return assertInstanceOf(
        type, assertThrows(ExecutionException.class, () -> call.get(60, SECONDS)).getCause());
  }

  static void waitUntil(BooleanSupplier condition) {
    long start = System.nanoTime();
    while (!condition.getAsBoolean()) {
      assertTrue(System.nanoTime() - start < SECONDS.toNanos(60), "it never happened");
      LockSupport.parkNanos(1_000_000);
    }
  }

  private static SignatureDef signature(String key) {
    SignatureDef.Builder signature = SignatureDef.newBuilder();
    switch (key) {
      case "serving_default", "flat", "pair" ->
          signature.putInputs("ids", tensor("ids", DataType.DT_INT32, -1, -1));
      case "loop" -> signature.putInputs("go", tensor("go", DataType.DT_BOOL));
      case "examples" -> signature.putInputs("inputs", tensor("strings", DataType.DT_STRING, -1));
      case "save" ->
          signature
              .putInputs("path", tensor("path", DataType.DT_STRING))
              .putInputs("contents", tensor("strings", DataType.DT_STRING));
      default -> signature.putInputs("length", tensor("length", DataType.DT_INT32, -1));
    }
    switch (key) {
      case "serving_default" ->
          signature
              .putOutputs("y", tensor("y", DataType.DT_FLOAT, -1, -1))
              .putOutputs("sum", tensor("sum", DataType.DT_FLOAT, -1));
      case "flat" -> signature.putOutputs("y", tensor(key, DataType.DT_FLOAT, -1));
      case "square", "pair" -> signature.putOutputs("y", tensor(key, DataType.DT_FLOAT, -1, -1));
      case "loop" -> signature.putOutputs("y", tensor(key, DataType.DT_BOOL));
      default -> signature.putOutputs("y", tensor(key, DataType.DT_FLOAT));
    }
    return signature.build();
  }

  private static TensorInfo tensor(String node, DataType type, long... sizes) {
    TensorInfo.Builder tensor = TensorInfo.newBuilder().setName(node + ":0").setDtype(type);
    TensorShapeProto.Builder shape = tensor.getTensorShapeBuilder();
    for (long size : sizes) {
      shape.addDimBuilder().setSize(size);
    }
    return tensor.build();
  }
}
