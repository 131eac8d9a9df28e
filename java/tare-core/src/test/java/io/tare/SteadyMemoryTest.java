package io.tare;

import static io.tare.Failures.assertNear;
import static io.tare.junit.MemoryAssertions.assertPeakBelow;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import io.tare.op.Ops;
import io.tare.proto.GraphDef;
import io.tare.proto.NodeDef;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TUint8;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import javax.management.JMException;
import javax.management.ObjectName;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.tensorflow.ndarray.Shape;

/** Memory under traffic: failing calls, many threads, and the peaks of known models. */
@DetectLeaks
final class SteadyMemoryTest {
  /** Lower a figure when a change lowers the peak. Raise one only for a reason worth writing. */
  @ParameterizedTest
  @CsvSource({
    "keras2_with_optimizer, 480",
    "keras3_dense, 500",
    "v1_sharded, 550",
    "vocabulary_asset, 440"
  })
  void loadingAModelPeaksNoHigherThanItDid(String model, long kibibytes) {
    assertPeakBelow(kibibytes << 10, () -> Models.load(model).close());
  }

  @Test
  void theExampleTaggerPeaksNoHigherThanItDid() {
    assertPeakBelow(
        6500 << 10,
        () -> {
          try (Tagger tagger = new Tagger()) {
            tagger.logits(1, 30);
          }
        });
  }

  @Test
  void anOversizedRequestIsRefusedWithItsNodeShapeAndBytesBeforeItTakesThem() {
    try (Tagger tagger = new Tagger()) {
      float[][][] usual = tagger.logits(1, 5);
      tagger.session.setMemoryLimit(16 << 20);
      Executable oversized = () -> tagger.logits(1000, 100);
      assertPeakBelow(
          32 << 20,
          () -> {
            String said = assertThrows(TFResourceExhaustedException.class, oversized).getMessage();
            assertTrue(said.matches("node '.+: needs [0-9.]+ MiB for float\\[[0-9,]+\\];.*"), said);
          });
      assertArrayEquals(usual, tagger.logits(1, 5));
    }
  }

  @Test
  @Tag("slow")
  void aHundredThousandRequestsEachWithAnEagerSessionLeaveTheBaseline() throws Exception {
    ChildJvm.runWithin(Duration.ofMinutes(15), getClass(), "tagOften", List.of());
  }

  static void tagOften() {
    try (Tagger tagger = new Tagger()) {
      tagAndScore(tagger, 1);
      MemoryStats baseline = NativeMemory.stats();
      Clients.run(
          4, client -> new Random(client).ints(25_000, 1, 13).forEach(n -> tagAndScore(tagger, n)));
      MemoryStats after = NativeMemory.stats();
      assertEquals(baseline.liveBytes(), after.liveBytes());
      assertEquals(0, after.liveTensors());
      assertEquals(0, after.reclaimedLeaks());
    }
  }

  private static void tagAndScore(Tagger tagger, int words) {
    float[][] logits = tagger.logits(1, words)[0];
    try (EagerSession eager = EagerSession.create()) {
      Ops tf = Ops.create(eager);
      Operand<TFloat32> best =
          tf.max(tf.math.add(tf.constant(logits), tf.constant(1f)), tf.constant(0));
      double expected = Arrays.stream(logits).mapToDouble(word -> word[0] + 1).max().orElseThrow();
      assertEquals(expected, best.asTensor().getFloat(0));
    }
  }

  @Test
  void aRunHoldsNoMoreThanTheTensorsThatItNeedsAtOnce() {
    try (Spread model = new Spread()) {
      assertPeakBelow((8 << 20) + 4096, () -> model.total(1 << 20));
    }
  }

  @Test
  @Tag("slow")
  void aFailingCallLeavesNoBytesHandlesOrJniReferences() throws Exception {
    ChildJvm.run(SteadyMemoryTest.class, "failOften", "-Dtare.jmx=false");
  }

  static void failOften() throws JMException {
    GraphDef broken =
        GraphDef.newBuilder()
            .addNode(NodeDef.newBuilder().setName("a").setOp("Identity").addInput("absent"))
            .build();
    try (Spread model = new Spread();
        EagerSession eager = EagerSession.create();
        TFloat32 wrongType = TFloat32.scalarOf(1)) {
      Ops tf = Ops.create(eager);
      Operand<TInt32> two = tf.constant(new int[20]);
      Operand<TInt32> three = tf.constant(new int[30]);
      model.session.setMemoryLimit(1 << 20);
      List<Executable> calls =
          List.of(
              () -> model.total(-1),
              () -> model.total(1 << 20),
              () -> model.session.runner().fetch("total").run(),
              () -> model.session.runner().fetch("absent"),
              () -> model.session.runner().feed("length", wrongType).fetch("total").run(),
              () -> model.session.graph().importGraphDef(broken),
              () -> tf.math.add(two, three),
              () -> TUint8.tensorOf(Shape.of(1L << 50)),
              () -> SavedModelBundle.loader(new byte[100]).load());
      calls.forEach(call -> assertThrows(RuntimeException.class, call));
      jniReferences();
      NativeMemory.trim();
      MemoryStats before = NativeMemory.stats();
      long references = jniReferences();
      for (int round = 0; round < 10_000; round++) {
        calls.forEach(call -> assertThrows(RuntimeException.class, call));
      }
      NativeMemory.trim();
      MemoryStats after = NativeMemory.stats();
      assertEquals(before.liveBytes(), after.liveBytes());
      assertEquals(before.liveTensors(), after.liveTensors());
      assertNear(before.allocatedBytes(), after.allocatedBytes(), 256 << 10);
      // The JVM holds a few of its own while it compiles. A leak would add thousands.
      assertNear(references, jniReferences(), 100);
    }
  }

  @Test
  void threadsThatCloseTheirTensorsCauseNoCollection() throws Exception {
    ChildJvm.run(SteadyMemoryTest.class, "churn", "-Dtare.memory.limit=32m");
  }

  static void churn() {
    IntStream.range(0, 200_000)
        .parallel()
        .forEach(i -> TUint8.tensorOf(Shape.of(i % 500 == 0 ? 1 << 16 : 1)).close());
    assertEquals(0, NativeMemory.report().collections().count());
    assertEquals(0, NativeMemory.stats().liveBytes());
  }

  private static long jniReferences() throws JMException {
    Object dump =
        ManagementFactory.getPlatformMBeanServer()
            .invoke(
                new ObjectName("com.sun.management:type=DiagnosticCommand"),
                "threadPrint",
                new Object[] {new String[0]},
                new String[] {String[].class.getName()});
    Matcher counts =
        Pattern.compile("JNI global refs: (\\d+), weak refs: (\\d+)").matcher(dump.toString());
    assertTrue(counts.find());
    return Long.parseLong(counts.group(1)) + Long.parseLong(counts.group(2));
  }
}
