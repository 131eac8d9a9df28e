package io.tare.spring.actuator;

import static org.assertj.core.api.Assertions.assertThat;

import io.tare.model.ModelEvent;
import io.tare.model.ModelLoadException;
import io.tare.spring.actuator.RefusalLog.Refusal;
import java.time.Duration;
import java.util.Optional;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;

/** What the endpoint keeps stays small however long the service runs. */
class BoundsTest {
  @Test
  void theHistoryKeepsTheLatestSamples() {
    try (MemoryHistory history = new MemoryHistory(Duration.ofHours(1))) {
      for (int i = 0; i < 2 * MemoryHistory.MOST_SAMPLES; i++) {
        history.sample();
      }
      assertThat(history.untilNow()).hasSize(MemoryHistory.MOST_SAMPLES + 1);
    }
  }

  @Test
  void aFloodOfOneRefusalLeavesTheOthers() {
    try (RefusalLog log = new RefusalLog()) {
      refuse(log, "a", "is damaged");
      for (int i = 1; i <= 1000; i++) {
        refuse(log, "b", "needs " + i + (i % 2 == 0 ? " MiB" : " GiB"));
      }
      assertThat(log.recent())
          .map(Refusal::message)
          .containsExactly("needs 1000 MiB", "is damaged");
      assertThat(log.recent()).map(Refusal::count).containsExactly(1000L, 1L);
    }
  }

  @Test
  void theLatestKindsOfRefusalAreKeptAndShortened() {
    try (RefusalLog log = new RefusalLog()) {
      for (int i = 0; i < 100; i++) {
        refuse(log, "model" + i, "x".repeat(100_000));
      }
      assertThat(log.recent()).hasSize(RefusalLog.MOST_ENTRIES);
      assertThat(log.recent().get(0).model()).isEqualTo("model99");
      assertThat(log.recent().get(0).message()).hasSizeLessThan(3000);
    }
  }

  @Test
  void aMessageIsShortenedBetweenCharacters() {
    try (RefusalLog log = new RefusalLog()) {
      refuse(log, "even", "😀".repeat(5000));
      refuse(log, "odd", "x" + "😀".repeat(5000));
      assertThat(log.recent()).map(Refusal::message).allMatch(text -> text.endsWith("😀…"));
    }
  }

  private static void refuse(RefusalLog log, String model, String message) {
    OptionalLong none = OptionalLong.empty();
    Optional<ModelLoadException> failure =
        Optional.of(new ModelLoadException(model, none, message, null));
    log.onEvent(new ModelEvent(model, ModelEvent.Kind.REFUSED, none, 0, Duration.ZERO, failure));
  }
}
