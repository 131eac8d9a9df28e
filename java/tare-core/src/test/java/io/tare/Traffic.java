package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.ServedModel.output;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.exceptions.TensorFlowException;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.model.Batching;
import io.tare.model.DeadlineExceededException;
import io.tare.model.ManagedModel;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.model.RequestTooLargeException;
import io.tare.op.Ops;
import io.tare.proto.RunOptions;
import io.tare.types.TBool;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TString;
import io.tare.types.TUint8;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.ndarray.buffer.DataBuffers;

/**
 * A service's models, and each kind of work that {@link Soak} gives them. Every answer is checked.
 */
final class Traffic implements AutoCloseable {
  private static final int MIB = 1 << 20;
  private static final List<String> VOCABULARIES =
      List.of("vocabulary_asset", "vocabulary_constant", "mutable_table", "training_tables");

  /** A kind of work, and its share of the requests. */
  record Kind(String name, int weight, Work work) {}

  interface Work {
    void perform(Random random) throws IOException;
  }

  final List<Kind> kinds =
      List.of(
          new Kind("tagger runs", 20, this::tag),
          new Kind("large runs", 10, this::spread),
          new Kind("lookups", 10, random -> lookUp()),
          new Kind("managed calls", 20, this::callManaged),
          new Kind("eager sessions", 10, Traffic::computeInFreshSession),
          new Kind("default session ops", 5, Traffic::computeInDefaultSession),
          new Kind("plain reloads", 2, this::reloadPlain),
          new Kind("managed reloads", 1, random -> reloadManaged()),
          new Kind("plain timeouts", 1, random -> timeOutPlain()),
          new Kind("managed timeouts", 1, random -> timeOutManaged()),
          new Kind("cancellations", 1, random -> cancel()),
          new Kind("refusals", 6, this::askForTooMuch),
          new Kind("bad inputs", 3, random -> sendBadInput()),
          new Kind("forgotten tensors", 10, this::forget));

  private final Tagger tagger = new Tagger();
  private final Spread spread = new Spread();
  private final ModelRegistry registry = ModelRegistry.builder().budget(64 * MIB).build();
  private final Path versions;
  private final ManagedModel managed;
  private final Map<List<Integer>, Integer> firstTags = new ConcurrentHashMap<>();
  private final AtomicLong forgotten = new AtomicLong();
  private volatile int version = 1;
  private SavedModelBundle words = Models.load(VOCABULARIES.get(0));

  Traffic(Path versions) throws IOException {
    this.versions = ServedModel.write(versions, version, MIB, ServedModel.PLAIN);
    Batching batching = Batching.of(4, Duration.ofMillis(1)).padWith(0);
    managed = registry.register("managed", ModelOptions.at(versions).batching(batching));
  }

  long forgottenTensors() {
    return forgotten.get();
  }

  @Override
  public synchronized void close() {
    registry.close();
    words.close();
    spread.close();
    tagger.close();
  }

  /** The same inputs give the same bits, however long the process has run. */
  private void tag(Random random) {
    int sentences = 1 + random.nextInt(3);
    int length = 1 + random.nextInt(40);
    int tags = Arrays.deepHashCode(tagger.logits(sentences, length));
    assertEquals(firstTags.computeIfAbsent(List.of(sentences, length), shape -> tags), tags);
  }

  private void spread(Random random) {
    int length = random.nextInt(1 << random.nextInt(22));
    assertEquals(3f * length, spread.total(length));
  }

  private void lookUp() {
    try (SavedModelBundle lease = leaseWords()) {
      Models.assertKnowsWords(lease);
    }
  }

  private void callManaged(Random random) {
    int[] ids = random.ints(1 + random.nextInt(300), 0, 1000).toArray();
    int oldest = version;
    try (TensorScope scope = TensorScope.open("a request");
        Result result =
            random.nextBoolean()
                ? managed.call(ServedModel.ids(ids))
                : managed.callAsync(ServedModel.ids(ids)).join()) {
      float[] y = StdArrays.array2dCopyOf(output(result, "y"))[0];
      int answering = (int) y[0] - ids[0];
      assertTrue(answering >= oldest && answering <= version + 1, "version " + answering);
      assertEquals(ids.length, y.length);
      for (int at = 0; at < ids.length; at++) {
        assertEquals(answering + ids[at], y[at]);
      }
      assertEquals(Arrays.stream(ids).sum(), output(result, "sum").getFloat(0));
    }
  }

  private static void computeInFreshSession(Random random) {
    try (EagerSession session = EagerSession.create()) {
      addAndMax(Ops.create(session), random);
    }
  }

  private static void computeInDefaultSession(Random random) {
    addAndMax(Ops.create(), random);
  }

  private static void addAndMax(Ops tf, Random random) {
    int[] values = random.ints(1 + random.nextInt(5000), -1000, 1000).toArray();
    Operand<TInt32> most = tf.max(tf.math.add(tf.constant(values), tf.constant(7)), tf.constant(0));
    assertEquals(Arrays.stream(values).max().orElseThrow() + 7, most.asTensor().getInt());
  }

  /** Swaps the model that lookups use, from a folder, bytes or a stream. */
  private void reloadPlain(Random random) throws IOException {
    String name = VOCABULARIES.get(random.nextInt(VOCABULARIES.size()));
    SavedModelBundle.Loader loader =
        switch (random.nextInt(3)) {
          case 0 -> SavedModelBundle.loader(Models.path(name));
          case 1 -> SavedModelBundle.loader(Models.zip(name, ""));
          default -> SavedModelBundle.loader(new ByteArrayInputStream(Models.zip(name, "")));
        };
    swapWords(loader.load()).close();
  }

  private synchronized SavedModelBundle leaseWords() {
    return words.share();
  }

  private synchronized SavedModelBundle swapWords(SavedModelBundle next) {
    SavedModelBundle last = words;
    words = next;
    return last;
  }

  private void reloadManaged() throws IOException {
    synchronized (registry) {
      int last = version;
      ServedModel.write(versions, last + 1, MIB, ServedModel.PLAIN);
      managed.reload();
      version = last + 1;
      Models.delete(versions.resolve(String.valueOf(last)));
      assertEquals(version, ServedModel.answeringVersion(managed));
    }
  }

  private void timeOutPlain() {
    try (SavedModelBundle lease = managed.lease();
        TBool go = TBool.scalarOf(true)) {
      Session.Runner endless = lease.session().runner().feed("go", go).fetch("loop");
      endless.setOptions(RunOptions.newBuilder().setTimeoutInMs(5).build());
      assertFails(TensorFlowException.class, endless::run, "timeout");
    }
  }

  private void timeOutManaged() {
    try (TBool go = TBool.scalarOf(true)) {
      assertThrows(
          DeadlineExceededException.class,
          () -> managed.call("loop", Map.of("go", go), Duration.ofMillis(5)));
    }
  }

  private void cancel() {
    try (TBool go = TBool.scalarOf(true)) {
      assertTrue(managed.callAsync("loop", Map.of("go", go)).cancel(true));
    }
  }

  /** Passes the limit of a run, a scope, the process or the registry. */
  private void askForTooMuch(Random random) {
    Class<TFResourceExhaustedException> refusal = TFResourceExhaustedException.class;
    try (TensorScope scope = TensorScope.open("a greedy request", MIB)) {
      TInt32 length = TInt32.vectorOf(MIB);
      switch (random.nextInt(4)) {
        case 0 -> assertFails(refusal, spread.runner(length).setMemoryLimit(6 * MIB)::run, "run");
        case 1 -> assertFails(refusal, () -> TUint8.tensorOf(Shape.of(2 * MIB)), "greedy");
        case 2 -> {
          int tooLong = (int) (NativeMemory.stats().limitBytes() / Float.BYTES);
          assertFails(refusal, () -> spread.total(tooLong), "tare.memory.limit");
        }
        default ->
            assertThrows(
                RequestTooLargeException.class,
                () -> managed.call("spread", ServedModel.length(32 * MIB)));
      }
    }
  }

  private void sendBadInput() {
    try (TensorScope scope = TensorScope.open()) {
      assertFails(
          TFInvalidArgumentException.class, () -> managed.call(ServedModel.ids(1, -3)), "-3");
    }
  }

  private void forget(Random random) {
    switch (random.nextInt(3)) {
      case 0 -> {
        byte[] bytes = new byte[1 + random.nextInt(MIB / 4)];
        assertEquals(0, TUint8.tensorOf(Shape.of(bytes.length), DataBuffers.of(bytes)).getByte(0));
      }
      case 1 -> {
        String[] texts = {"größe", "x".repeat(random.nextInt(10_000))};
        assertArrayEquals(texts, StdArrays.array1dCopyOf(TString.vectorOf(texts), String.class));
      }
      default -> {
        try (TInt32 length = TInt32.vectorOf(1000)) {
          assertEquals(3000, ((TFloat32) spread.runner(length).run().get(0)).getFloat());
        }
      }
    }
    forgotten.incrementAndGet();
  }
}
