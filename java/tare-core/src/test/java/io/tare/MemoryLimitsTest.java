package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertNear;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TUint8;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class MemoryLimitsTest {
  private static final int MIB = 1 << 20;
  private static final Class<TFResourceExhaustedException> REFUSAL =
      TFResourceExhaustedException.class;

  @Test
  void aRunOverItsSessionsLimitIsRefusedAndTheNextSmallOneSucceeds() {
    try (Spread model = new Spread()) {
      model.session.setMemoryLimit(MIB);
      long refusals = NativeMemory.refusals();
      assertFails(
          REFUSAL, () -> model.total(MIB), "4.0 MiB", "the session of Spread.java:", "1.0 MiB");
      assertEquals(refusals + 1, NativeMemory.refusals());
      assertEquals(30, model.total(10));
      model.session.setMemoryLimit(Long.MAX_VALUE);
      assertEquals(3f * MIB, model.total(MIB));
    }
  }

  @Test
  void aRunsOwnLimitBindsThatRunAlone() {
    try (Spread model = new Spread();
        TInt32 length = TInt32.vectorOf(1000)) {
      Session.Runner limited = model.runner(length).setMemoryLimit(6000);
      assertFails(REFUSAL, limited::run, "float[1000]", "the run may use 5.9 KiB");
      assertEquals(3000, model.total(1000));
      assertFails(IllegalArgumentException.class, () -> limited.setMemoryLimit(-5), "-5");
    }
  }

  @Test
  void aModelsLimitBindsItsLoadAndItsCalls() {
    SavedModelBundle.Loader loader = SavedModelBundle.loader(Models.path("v2_counter"));
    assertFails(REFUSAL, loader.withMemoryLimit(1000)::load, "model 'v2_counter' may use 1000 B");
    try (SavedModelBundle model = loader.withMemoryLimit(MIB).load();
        TFloat32 large = TFloat32.tensorOf(Shape.of(MIB))) {
      assertFails(REFUSAL, () -> model.function("serving_default").call(large), "may use 1.0 MiB");
      assertEquals(1, Models.total(model));
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-XX:+UseG1GC -Xmx64m",
        "-XX:+UseZGC -Xmx2g",
        "-XX:+UseSerialGC -Xmx1g",
        "-XX:+UseParallelGC -Xmx128m"
      })
  void theLimitTripsAtTheSameByteUnderEveryCollectorAndNamesTheHolders(String jvm)
      throws Exception {
    String[] flags = (jvm + " -Dtare.memory.limit=32m").split(" ", -1);
    ChildJvm.run(MemoryLimitsTest.class, "fillTheProcess", flags);
  }

  static void fillTheProcess() {
    List<Tensor> held = new ArrayList<>();
    assertFails(
        REFUSAL,
        () -> Stream.generate(() -> TUint8.tensorOf(Shape.of(MIB))).forEach(held::add),
        "needs 1.0 MiB",
        "may use 32.0 MiB and holds 32.0 MiB",
        "Still open: 32 tensors (32.0 MiB) made at io.tare.MemoryLimitsTest.");
    assertEquals(32, held.size());
    assertFails(REFUSAL, () -> TUint8.scalarOf((byte) 1), "needs 1 B");
    assertTrue(NativeMemory.report().toString().contains("Tare holds 32.0 MiB of the 32.0 MiB"));
    held.forEach(Tensor::close);
    try (Spread model = new Spread()) {
      assertFails(REFUSAL, () -> model.total(5 * MIB), "holders: the session of Spread.java:");
    }
  }

  @Test
  void aPeakCountsTheBlocksOwnTensorsAndRunsButNotWhatCameBefore() {
    try (Spread model = new Spread();
        TUint8 earlier = TUint8.tensorOf(Shape.of(20 * MIB))) {
      assertEquals(MIB, NativeMemory.peakDuring(() -> TUint8.tensorOf(Shape.of(MIB)).close()));
      assertNear(8 * MIB, NativeMemory.peakDuring(() -> model.total(MIB)), 10_000);
    }
    Runnable loadAndRun =
        () -> {
          try (Spread model = new Spread()) {
            model.total(MIB);
          }
        };
    assertNear(8 * MIB, NativeMemory.peakDuring(loadAndRun), 300_000);
  }
}
