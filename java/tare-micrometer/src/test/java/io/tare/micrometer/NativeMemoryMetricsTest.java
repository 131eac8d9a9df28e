package io.tare.micrometer;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tare.SavedModelBundle;
import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.junit.DetectLeaks;
import io.tare.types.TUint8;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class NativeMemoryMetricsTest {
  private final MeterRegistry registry = new SimpleMeterRegistry();
  private final NativeMemoryMetrics metrics = new NativeMemoryMetrics();

  @BeforeEach
  void bind() {
    metrics.bindTo(registry);
  }

  @AfterEach
  void closingTheBinderRemovesEveryMeter() {
    metrics.close();
    load("later").close();
    assertEquals(List.of(), registry.getMeters());
  }

  @Test
  void theProcesssMetersFollowTheLedger() {
    double refusals = registry.get("tare.memory.refusals").functionCounter().count();
    try (TUint8 held = TUint8.tensorOf(Shape.of(5000))) {
      assertThrows(TFResourceExhaustedException.class, () -> TUint8.tensorOf(Shape.of(1L << 50)));
      System.gc();
      Gauge used = registry.get("tare.memory.used").tag("kind", "tensors").gauge();
      assertEquals(5000, used.value());
      assertEquals("bytes", used.getId().getBaseUnit());
      assertEquals(1, registry.get("tare.tensors.open").gauge().value());
      assertEquals(refusals + 1, registry.get("tare.memory.refusals").functionCounter().count());
    }
  }

  @Test
  void aModelsMetersLastUntilTheLastOfItsNameCloses() {
    int before = registry.getMeters().size();
    try (SavedModelBundle next = load("it's")) {
      load("it's").close();
      List<Gauge> used =
          List.copyOf(registry.get("tare.model.memory.used").tag("model", "it's").gauges());
      assertEquals(
          next.memory().totalBytes(), used.stream().mapToLong(g -> (long) g.value()).sum());
    }
    assertEquals(before, registry.getMeters().size());
  }

  @Test
  void theModelTagHasABoundedNumberOfValues() {
    int most = NativeMemoryMetrics.MOST_MODELS;
    List<SavedModelBundle> models =
        IntStream.range(0, most + 3).mapToObj(i -> load("m" + i)).toList();
    assertEquals(most, registry.find("tare.model.memory.peak").gauges().size());
    models.subList(0, most).forEach(SavedModelBundle::close);
    assertEquals(3, registry.find("tare.model.memory.peak").gauges().size());
    models.forEach(SavedModelBundle::close);
  }

  private static SavedModelBundle load(String name) {
    return SavedModelBundle.loader("../../tests/models/v2_counter").withName(name).load();
  }
}
