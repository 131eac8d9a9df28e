package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.MemoryReport;
import io.tare.memory.NativeMemory;
import io.tare.memory.Tracing;
import io.tare.types.TInt32;
import io.tare.types.TUint8;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;

/** Each test runs the static method after it in a JVM of its own. */
final class LeakWarningsTest {
  private static final int MIB = 1 << 20;
  private static final String HERE = "made at io.tare.LeakWarningsTest.";

  @ParameterizedTest
  @ValueSource(strings = {"G1", "Z", "Serial", "Parallel"})
  void anIdleHeapStaysUnderTheLimitAndOneWarningGivesTheLineAndACount(String gc) throws Exception {
    List<String> warnings =
        warnings("forgetLarge", "-Xmx2g", "-XX:+Use" + gc + "GC", "-Dtare.memory.limit=64m");
    assertEquals(1, warnings.size(), warnings::toString);
    assertMentions(
        warnings.get(0), "16 tensors (64.0 MiB)", HERE + "forgetLarge(LeakWarningsTest.java:");
  }

  static void forgetLarge() {
    for (int i = 0; i < 200; i++) {
      TUint8.tensorOf(Shape.of(4 * MIB));
    }
  }

  @Test
  void withoutExplicitCollectionsTheRefusalNamesTheFlagAndTheLine() throws Exception {
    warnings("beRefused", "-XX:+DisableExplicitGC", "-Dtare.memory.limit=64m");
  }

  static void beRefused() {
    assertFails(
        TFResourceExhaustedException.class,
        LeakWarningsTest::forgetLarge,
        "-XX:+DisableExplicitGC",
        "16 tensors (64.0 MiB) " + HERE + "forgetLarge(");
  }

  @Test
  void aLeakThatSamplingMissedIsTracedInFullUntilItsLineIsFound() throws Exception {
    List<String> warnings = warnings("leakUnseenThenSeen");
    assertEquals(2, warnings.size(), warnings::toString);
    assertMentions(warnings.get(0), "1 tensor (4 B)", "now traced");
    assertMentions(warnings.get(1), "1 tensor (4 B)", HERE + "leakUnseenThenSeen");
  }

  static void leakUnseenThenSeen() {
    NativeMemory.setTracing(Tracing.OFF);
    List<TInt32> held = new ArrayList<>(List.of(TInt32.scalarOf(1)));
    NativeMemory.setTracing(Tracing.SAMPLED);
    IntStream.range(0, 1000).forEach(i -> TInt32.scalarOf(i).close());
    held.clear();
    NativeMemory.trim();
    TInt32.scalarOf(2);
    NativeMemory.trim();

    IntStream.range(0, 1000).forEach(i -> held.add(TInt32.scalarOf(i)));
    MemoryReport.Group most = NativeMemory.report().openObjects().get(0);
    assertTrue(most.line().isEmpty() && most.count() > 900, "the hunt goes on: " + most);
    held.forEach(Tensor::close);
  }

  @Test
  void eachLineHasItsOwnWarningAndExactCountWhenAllAreTraced() throws Exception {
    List<String> warnings = warnings("leakOnTwoLines", "-Dtare.memory.tracing=all");
    assertEquals(2, warnings.size(), warnings::toString);
    assertMentions(String.join("", warnings), "300 tensors (1.2 KiB)", "300 tensors (2.3 KiB)");
  }

  @Test
  void withTracingOffTheWarningSaysHowToLearnTheLine() throws Exception {
    List<String> warnings = warnings("leakOnTwoLines", "-Dtare.memory.tracing=off");
    assertEquals(1, warnings.size(), warnings::toString);
    assertMentions(warnings.get(0), "600 tensors", "tare.memory.tracing=sampled");
  }

  static void leakOnTwoLines() {
    for (int round = 0; round < 3; round++) {
      List<Tensor> held = new ArrayList<>();
      for (int i = 0; i < 300; i++) {
        held.add(TInt32.scalarOf(i));
        held.add(TInt32.vectorOf(i, i));
      }
      assertEquals(held.size(), NativeMemory.stats().liveTensors());
      held.clear();
      NativeMemory.trim();
    }
    assertEquals(1800, NativeMemory.report().leaks().stream().mapToLong(g -> g.count()).sum());
  }

  @Test
  void aMisspeltPropertyIsWarnedOfWithTheAcceptedForms() throws Exception {
    String output = ChildJvm.run(LeakWarningsTest.class, "start", "-Dtare.memory.limt=1g");
    assertMentions(
        output, "tare.memory.limt", "Did you mean tare.memory.limit?", "off, sampled or all");
  }

  static void start() {
    assertEquals(Tracing.SAMPLED, NativeMemory.tracing());
  }

  @Test
  void aMalformedLevelIsRefusedWithTheAcceptedOnes() throws Exception {
    ChildJvm.run(LeakWarningsTest.class, "failToStart", "-Dtare.memory.tracing=full");
  }

  static void failToStart() {
    assertFails(
        IllegalArgumentException.class, NativeMemory::stats, "'full'", "off, sampled or all");
  }

  private static List<String> warnings(String scenario, String... flags) throws Exception {
    String output = ChildJvm.run(LeakWarningsTest.class, scenario, flags);
    return output.lines().filter(line -> line.contains("Tare freed")).toList();
  }
}
