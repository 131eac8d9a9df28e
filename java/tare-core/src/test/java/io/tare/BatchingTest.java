package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static io.tare.ServedModel.failureOf;
import static io.tare.ServedModel.ids;
import static io.tare.ServedModel.output;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.TensorScope;
import io.tare.model.Batching;
import io.tare.model.ManagedModel;
import io.tare.model.ModelLoadException;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.StdArrays;

@DetectLeaks
final class BatchingTest {
  /** So a batch starts only when it is full, or the registry closes. */
  private static final Duration FOR_EVER = Duration.ofDays(1);

  @TempDir Path root;
  private final Happenings happenings = new Happenings();
  private ModelRegistry registry;
  private TensorScope scope;

  @BeforeEach
  void open() {
    registry = ModelRegistry.builder().listener(happenings).build();
    scope = TensorScope.open();
  }

  @AfterEach
  void close() {
    registry.close();
    scope.close();
  }

  @Test
  void aFullBatchRunsOnceAndEachCallOwnsItsRows() throws IOException {
    ManagedModel model = serve(Batching.of(4, FOR_EVER));
    Tensor twoRows = TInt32.tensorOf(StdArrays.ndCopyOf(new int[][] {{3, 4}, {5, 6}}));
    List<Map<String, Tensor>> inputs = List.of(ids(1, 2), Map.of("ids", twoRows), ids(7, 8));
    CompletableFuture<Result> first = model.callAsync(inputs.get(0));
    CompletableFuture<Result> second = model.callAsync(inputs.get(1));
    long before = scope.liveBytes();
    Result third = model.call(inputs.get(2));
    assertEquals(before + 8 + 4, scope.liveBytes());
    // A collection would take an unreachable input out of the scope.
    inputs.forEach(input -> input.values().forEach(Tensor::close));
    assertRows(first, new float[] {2, 3});
    assertRows(second, new float[] {4, 5}, new float[] {6, 7});
    assertEquals(15, output(third, "sum").getFloat(0));
    assertEquals(List.of("sum", "y"), List.copyOf(third.keySet()));
    assertEquals(List.of(3, 3, 3), happenings.batchSizes());
  }

  @Test
  void aCallWithoutCompanyRunsAfterTheWait() throws IOException {
    ManagedModel model = serve(Batching.of(4, Duration.ofMillis(5)));
    assertRows(model.callAsync(ids(1)), new float[] {2});
  }

  @Test
  void withoutPaddingOnlyEqualLengthsAreJoined() throws IOException {
    ManagedModel model = serve(Batching.of(2, FOR_EVER));
    CompletableFuture<Result> one = model.callAsync(ids(1));
    CompletableFuture<Result> two = model.callAsync(ids(1, 2));
    assertRows(model.callAsync(ids(5)), new float[] {6});
    registry.close();
    assertRows(one, new float[] {2});
    assertRows(two, new float[] {2, 3});
    assertEquals(List.of(1, 2, 2), happenings.batchSizes());
  }

  @Test
  void paddingHasItsValueAndIsCutFromOutputsThatFollowTheLength() throws IOException {
    ManagedModel model = serve(Batching.of(2, FOR_EVER).padWith(0).padWith("ids", 10));
    CompletableFuture<Result> shorter = model.callAsync(ids(1));
    assertRows(model.callAsync(ids(1, 2, 3)), new float[] {2, 3, 4});
    assertEquals(21, output(shorter.join(), "sum").getFloat(0));
    assertRows(shorter, new float[] {2});
  }

  @Test
  void anOutputThatHasThePaddedLengthByChanceIsNotCut() throws IOException {
    ModelOptions options = ModelOptions.at(ServedModel.write(root, 1, 400, List.of("pair")));
    ManagedModel model =
        registry.register("m", options.batching(Batching.of(2, FOR_EVER).padWith(0)));
    for (int longest : new int[] {3, 2}) {
      CompletableFuture<Result> shorter = model.callAsync(ids(5));
      assertRows(model.callAsync(ids(new int[longest])), new float[] {0, 0});
      assertRows(shorter, new float[] {5, 5});
    }
    assertEquals(List.of(1, 1, 2, 2), happenings.batchSizes());
  }

  @Test
  void norIsOneThatHasItInTheVeryFirstBatch() throws IOException {
    ModelOptions options = ModelOptions.at(ServedModel.write(root, 1, 400, List.of("pair")));
    ManagedModel model =
        registry.register("m", options.batching(Batching.of(2, FOR_EVER).padWith(0)));
    for (int longest : new int[] {2, 2, 3}) {
      CompletableFuture<Result> shorter = model.callAsync(ids(5));
      assertRows(model.callAsync(ids(new int[longest])), new float[] {0, 0});
      assertRows(shorter, new float[] {5, 5});
    }
    assertEquals(List.of(1, 1, 1, 1, 2, 2), happenings.batchSizes());
  }

  @Test
  void paddingForAnInputThatTheModelLacksIsRefused() {
    assertFails(
        ModelLoadException.class,
        () -> serve(Batching.of(2, FOR_EVER).padWith(0).padWith("idz", 1)),
        "no input 'idz'",
        "[go, ids, length]");
  }

  @Test
  void ofMoreCallsThanFitThoseNearestInLengthAreJoined() throws IOException {
    try (Turnstile turnstile = new Turnstile()) {
      ModelOptions options =
          ModelOptions.at(ServedModel.write(root, 1, 400, ServedModel.HELD))
              .warmUp(false)
              .maxConcurrentRuns(1)
              .batching(Batching.of(2, FOR_EVER).padWith(10));
      ManagedModel model = registry.register("m", options);
      CompletableFuture<Result> blocker = model.callAsync("hold", ServedModel.length(1));
      List<CompletableFuture<Result>> calls =
          Stream.of(1, 6, 7, 2).map(length -> model.callAsync(ids(new int[length]))).toList();
      turnstile.open();
      blocker.join().close();
      List<Float> padding = new ArrayList<>();
      for (CompletableFuture<Result> call : calls) {
        try (Result result = call.join()) {
          padding.add(output(result, "sum").getFloat(0) / 10);
        }
      }
      assertEquals(List.of(1f, 1f, 0f, 0f), padding);
    }
  }

  @Test
  void randomPaddedCallsGetTheAnswersOfSingleOnes() throws IOException {
    ManagedModel model = serve(Batching.of(8, Duration.ofMillis(1)).padWith(0));
    Random random = new Random(9);
    Map<CompletableFuture<Result>, Result> expected = new LinkedHashMap<>();
    try (SavedModelBundle single = model.lease()) {
      for (int call = 0; call < 200; call++) {
        int[][] rows = new int[1 + random.nextInt(9)][1 + random.nextInt(6)];
        Arrays.stream(rows).forEach(row -> Arrays.setAll(row, at -> random.nextInt(100)));
        Map<String, Tensor> inputs = Map.of("ids", TInt32.tensorOf(StdArrays.ndCopyOf(rows)));
        expected.put(model.callAsync(inputs), single.call(inputs));
      }
    }
    expected.forEach(
        (call, alone) -> {
          try (Result batched = call.join()) {
            alone.keySet().forEach(key -> assertEquals(alone.get(key), batched.get(key)));
          }
        });
    assertTrue(Collections.max(happenings.batchSizes()) > 1);
  }

  @Test
  void oneBadRequestFailsAlone() throws IOException {
    ManagedModel model = serve(Batching.of(3, FOR_EVER));
    CompletableFuture<Result> before = model.callAsync(ids(1));
    CompletableFuture<Result> bad = model.callAsync(ids(12345));
    CompletableFuture<Result> after = model.callAsync(ids(2));
    assertMentions(failureOf(TFInvalidArgumentException.class, bad).getMessage(), "12345");
    assertRows(before, new float[] {2});
    assertRows(after, new float[] {3});
  }

  @Test
  void aCancelledCallLeavesTheOthersOfItsBatchAlone() throws IOException {
    ManagedModel model = serve(Batching.of(2, Duration.ofMillis(1)));
    for (int round = 0; round < 200; round++) {
      CompletableFuture<Result> kept = model.callAsync(ids(1));
      CompletableFuture<Result> dropped = model.callAsync(ids(2));
      if (!dropped.cancel(false)) {
        dropped.join().close();
      }
      assertRows(kept, new float[] {2});
    }
  }

  @Test
  void aSignatureWhoseOutputHasNoRowsIsRunSinglyFromThenOn() throws IOException {
    ManagedModel model = serve(Batching.of(2, FOR_EVER));
    CompletableFuture<Result> first = model.callAsync("flat", ids(1, 2));
    assertEquals(TFloat32.vectorOf(4, 5), model.call("flat", ids(3, 4)).get(0));
    first.join().close();
    assertEquals(TFloat32.vectorOf(6, 7), model.call("flat", ids(5, 6)).get(0));
    assertEquals(3, output(model.call("spread", ServedModel.length(3)), "y").getFloat());
    assertEquals(List.of(1, 1, 1, 1), happenings.batchSizes());
  }

  @Test
  void stringsAreJoinedButASignatureThatWritesIsNot() {
    ManagedModel model =
        registry.register(
            "m", ModelOptions.at(Models.path("mutable_table")).batching(Batching.of(3, FOR_EVER)));
    model.call("learn", Map.of("words", TString.vectorOf("new")));
    CompletableFuture<Result> first = model.callAsync(Map.of("words", TString.vectorOf("net")));
    Result second = model.call(Map.of("words", TString.vectorOf("new", "gross")));
    assertEquals(TInt64.vectorOf(9999, 1), second.get(0));
    first.join().close();
    assertEquals(List.of(1, 2, 2), happenings.batchSizes());
  }

  private ManagedModel serve(Batching batching) throws IOException {
    return registry.register("m", ModelOptions.at(ServedModel.write(root, 1)).batching(batching));
  }

  private static void assertRows(CompletableFuture<Result> call, float[]... rows) {
    try (Result result = call.join()) {
      assertArrayEquals(rows, StdArrays.array2dCopyOf(output(result, "y")));
    }
  }
}
