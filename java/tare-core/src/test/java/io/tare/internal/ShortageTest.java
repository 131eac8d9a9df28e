package io.tare.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tare.exceptions.TFResourceExhaustedException;
import java.util.List;
import java.util.Optional;
import org.junit.jupiter.api.Test;

final class ShortageTest {
  @Test
  void namesAndPathsDoNotChangeWhatARefusalSays() {
    List<String> purposes =
        List.of(
            "node 'ones' (Fill)",
            "/models/a; b/it's.pb",
            "node 'a; b'",
            "two\nlines",
            "can't write a");
    List<String> holders =
        List.of(
            "the process",
            "the managed models",
            "model 'ner'",
            "model 'ner' on cuda:0",
            "model 'Ann's; the process'",
            "model 'two\nlines'",
            "scope 'it may use 1 B and holds'");
    for (String purpose : purposes) {
      for (String holder : holders) {
        String message =
            "needs 4.0 MiB for %s; %s may use 5.0 MiB and holds 2.0 MiB. Largest holders: %s 1 B."
                .formatted(purpose, holder, holder);
        assertEquals(
            Optional.of(new Shortage(4 << 20, holder, 5 << 20)),
            Shortage.of(new TFResourceExhaustedException(message)),
            message);
      }
    }
  }
}
