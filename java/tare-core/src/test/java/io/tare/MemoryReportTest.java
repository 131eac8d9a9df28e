package io.tare;

import static io.tare.Failures.assertMentions;
import static io.tare.Failures.assertNear;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.memory.MemoryOwner;
import io.tare.memory.MemoryReport;
import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint8;
import java.lang.ref.Reference;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class MemoryReportTest {
  private static final int MIB = 1 << 20;

  @Test
  void itShowsEachOwnerTheLargestTensorsAndTheirLines() {
    try (SavedModelBundle model = Models.load("v2_counter");
        TensorScope scope = TensorScope.open("a \"<b>\" request", 64 * MIB)) {
      Tensor plain = TFloat32.tensorOf(Shape.of(1024, 1024));
      Operand<?> eager = Ops.create(EagerSession.create()).constant(new int[2 * MIB]);
      Tensor view = eager.asTensor();
      MemoryReport report;
      try {
        report = NativeMemory.report();
      } finally {
        // A collection frees what can't be reached, even before its scope ends.
        Reference.reachabilityFence(List.of(plain, eager, view));
      }

      MemoryOwner request = report.process().children().get(0);
      assertEquals(12 * MIB, request.bytesByKind().get("tensors"));
      assertEquals(OptionalLong.of(64 * MIB), request.limitBytes());
      assertEquals(
          List.of("int32[2097152]", "float[1024,1024]"),
          report.largestTensors().stream().limit(2).map(MemoryReport.LiveTensor::type).toList());
      String here = "made at io.tare.MemoryReportTest.itShowsEachOwner";
      assertMentions(
          report.toString(),
          "model 'v2_counter': ",
          "an eager session: tensors 8.0 MiB",
          "1 tensor (4.0 MiB) " + here,
          "int32[2097152] (8.0 MiB) " + here);
      assertMentions(
          report.toJson(),
          "{\"stats\":{\"liveBytes\":",
          "{\"name\":\"scope 'a \\u0022\\u003cb\\u003e\\u0022 request'\",\"count\":1,",
          "\"limitBytes\":null");
    }
  }

  @Test
  void aGraphIsGrowingOnlyIfALineKeepsAddingNodesBetweenRuns() {
    try (Increment model = new Increment()) {
      IntStream.range(0, 50).forEach(model.tf::constant);
      IntStream.range(0, 50).forEach(model::apply);
      assertEquals(List.of(), NativeMemory.report().growingGraphs());
      for (int i = 0; i < 8; i++) {
        model.session.runner().fetch(model.tf.constant(i)).run().close();
      }
      assertMentions(
          NativeMemory.report().toString(),
          "the graph of Increment.java:",
          "keeps growing: nodes were added after 8 runs, at io.tare.MemoryReportTest.aGraphIs");
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void theResidentSetIsSplitAndTrimGivesTheCacheBack() throws Exception {
    ChildJvm.run(MemoryReportTest.class, "holdThenTrim", "-Xms64m", "-XX:+AlwaysPreTouch");
  }

  static void holdThenTrim() {
    try (TUint8 held = touched(64 * MIB)) {
      touched(96 * MIB).close();
      MemoryReport.Resident parts = resident();
      assertEquals(64 * MIB, parts.liveBytes());
      assertTrue(parts.cacheBytes() > 32 * MIB && parts.jvmBytes() >= 64 * MIB, parts::toString);
      assertEquals(
          parts.totalBytes(),
          parts.liveBytes()
              + parts.cacheBytes()
              + parts.allocatorBytes()
              + parts.jvmBytes()
              + parts.otherBytes());
      assertTrue(NativeMemory.trim() > 0);
      assertTrue(resident().cacheBytes() < MIB, () -> resident().toString());
    }
  }

  @Test
  @Tag("slow")
  @EnabledOnOs(OS.LINUX)
  void anIdleProcessGivesABurstBackByItself() throws Exception {
    ChildJvm.run(MemoryReportTest.class, "burstThenIdle", "-Xms256m", "-XX:+AlwaysPreTouch");
  }

  static void burstThenIdle() throws InterruptedException {
    try (Spread model = new Spread()) {
      long before = resident().totalBytes();
      IntStream.range(0, 8).parallel().forEach(i -> model.total(32 * MIB));
      assertTrue(resident().totalBytes() > before + 128 * MIB);
      Thread.sleep(30_000);
      assertNear(before, resident().totalBytes(), 32 * MIB);
    }
  }

  @Test
  void theLedgerIsWithinFivePercentOfTheAllocator() throws Exception {
    ChildJvm.run(MemoryReportTest.class, "audit");
  }

  static void audit() throws Exception {
    assertAudited(() -> TString.vectorOf(words(1_000_000)));
    assertAudited(MemoryReportTest::table);
  }

  private static AutoCloseable table() {
    EagerSession session = EagerSession.create();
    Ops tf = Ops.create(session);
    var table = tf.hashTable(TString.class, TInt64.class);
    tf.initializeTable(
        table, tf.array(words(100_000)), tf.constant(LongStream.range(0, 100_000).toArray()));
    // An eager table lives only while its handle is reachable.
    return () -> ((EagerSession) table.op().env()).close();
  }

  private static String[] words(int count) {
    return IntStream.range(0, count).mapToObj(i -> "w" + i).toArray(String[]::new);
  }

  private static void assertAudited(Supplier<AutoCloseable> holder) throws Exception {
    holder.get().close();
    NativeMemory.trim();
    MemoryStats before = NativeMemory.stats();
    try (AutoCloseable held = holder.get()) {
      NativeMemory.trim();
      MemoryStats after = NativeMemory.stats();
      long allocated = after.allocatedBytes() - before.allocatedBytes();
      assertFalse(allocated < MIB, "only " + allocated + " bytes are held");
      assertNear(allocated, after.liveBytes() - before.liveBytes(), allocated / 20);
    }
  }

  private static TUint8 touched(int bytes) {
    TUint8 tensor = TUint8.tensorOf(Shape.of(bytes));
    for (int at = 0; at < bytes; at += 4096) {
      tensor.setByte((byte) 1, at);
    }
    return tensor;
  }

  private static MemoryReport.Resident resident() {
    return NativeMemory.report().resident().orElseThrow();
  }
}
