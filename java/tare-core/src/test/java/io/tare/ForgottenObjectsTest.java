package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TUint8;
import java.lang.management.GarbageCollectorMXBean;
import java.lang.management.ManagementFactory;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.index.Indices;

/** Each test runs the static method after it in a JVM of its own. */
final class ForgottenObjectsTest {
  private static final long MIB = 1 << 20;
  private static final String SMALL_LIMIT = "-Dtare.memory.limit=32m";

  @Test
  void anIdleHeapIsCollectedBeforeForgottenTensorsPileUp() throws Exception {
    String output = run("forgetGibibyte", "-Dtare.memory.limit=8g");
    assertMentions(output, "WARNING", "tensors (", "without close()");
    assertEquals(1, output.lines().filter(line -> line.contains("without close()")).count());
  }

  static void forgetGibibyte() {
    for (int i = 0; i < 256; i++) {
      TUint8.tensorOf(Shape.of(4 * MIB));
    }
    MemoryStats stats = NativeMemory.stats();
    assertTrue(stats.peakBytes() < 300 * MIB, stats::toString);
    assertTrue(stats.reclaimedLeaks() > 128, stats::toString);
  }

  @Test
  void forgottenObjectsOfEveryKindAreFreedBeforeARefusal() throws Exception {
    assertMentions(run("forgetEveryKind", SMALL_LIMIT), "tensor", "graph", "eager session");
  }

  static void forgetEveryKind() {
    float[] values = new float[1 << 18];
    for (int i = 0; i < 100; i++) {
      Increment model = new Increment();
      model.tf.constant(values);
      assertEquals(1, ((TFloat32) model.run(TFloat32.vectorOf(values)).get(0)).getFloat(0));
      Ops.create(EagerSession.create()).constant(values);
    }
  }

  @Test
  void withoutExplicitCollectionsTheLimitStillHolds() throws Exception {
    run("forgetUntilRefused", SMALL_LIMIT, "-XX:+DisableExplicitGC");
  }

  static void forgetUntilRefused() {
    assertFails(
        TFResourceExhaustedException.class,
        () -> IntStream.range(0, 1000).forEach(i -> TUint8.tensorOf(Shape.of(4 * MIB))),
        "32.0 MiB",
        "tare.memory.limit");
  }

  @Test
  void closingEverythingOrBeingRefusedOftenCausesFewCollections() throws Exception {
    run("closeThenBeRefused", SMALL_LIMIT, "-XX:+UseSerialGC");
  }

  static void closeThenBeRefused() {
    for (int i = 0; i < 500; i++) {
      TUint8.tensorOf(Shape.of(MIB)).close();
    }
    assertEquals(0, fullCollections());
    try (TUint8 held = TUint8.tensorOf(Shape.of(20 * MIB))) {
      for (int i = 0; i < 500; i++) {
        assertThrows(TFResourceExhaustedException.class, () -> TUint8.tensorOf(held.shape()));
      }
    }
    assertTrue(fullCollections() < 10, fullCollections() + " collections");
    assertEquals(0, NativeMemory.stats().reclaimedLeaks());
  }

  @Test
  void aViewOrAnOutputKeepsItsMemoryWhenItsSourceIsDropped() throws Exception {
    run("keepOnlyViews");
  }

  static void keepOnlyViews() throws InterruptedException {
    FloatNdArray view = TFloat32.vectorOf(1, 2).slice(Indices.flip());
    TInt32 eager = Ops.create(EagerSession.create()).constant(3).asTensor();
    TFloat32 output = (TFloat32) new Increment().run(TFloat32.scalarOf(4)).get(0);
    Garbage.collectUntil(() -> NativeMemory.stats().reclaimedLeaks() >= 3);
    assertEquals(2, view.getFloat(0));
    assertEquals(3, eager.getInt());
    assertEquals(5, output.getFloat());
  }

  @Test
  void aMillionOpsOnTheDefaultSessionFitInASmallHeapAndLimit() throws Exception {
    assertEquals("", run("countToAMillion", "-Xmx48m", SMALL_LIMIT));
  }

  static void countToAMillion() {
    Ops tf = Ops.create();
    Operand<TInt32> count = tf.constant(new int[16]);
    Operand<TInt32> one = tf.constant(1);
    for (int i = 0; i < 1_000_000; i++) {
      count = tf.math.add(count, one);
    }
    assertEquals(1_000_000, count.asTensor().getInt(15));
    assertEquals(0, NativeMemory.stats().reclaimedLeaks());
  }

  @Test
  void pilesOfTinyTensorsAreCollectedOnAHeapThatHasRoomForThem() throws Exception {
    run("forgetScalars", "-Xmx3g", "-Xmn2g", "-XX:+UseSerialGC", "-Dtare.memory.limit=8g");
  }

  static void forgetScalars() {
    for (int i = 0; i < 600_000; i++) {
      TInt32.scalarOf(i);
    }
    assertTrue(NativeMemory.stats().liveTensors() < 300_000);
  }

  private static String run(String scenario, String... flags) throws Exception {
    return ChildJvm.run(ForgottenObjectsTest.class, scenario, flags);
  }

  private static long fullCollections() {
    return ManagementFactory.getGarbageCollectorMXBeans().stream()
        .filter(collector -> collector.getName().equals("MarkSweepCompact"))
        .mapToLong(GarbageCollectorMXBean::getCollectionCount)
        .sum();
  }
}
