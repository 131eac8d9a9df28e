package io.tare.junit;

import static io.tare.junit.LeakDetectorTest.assertMentions;
import static io.tare.junit.MemoryAssertions.assertNoLeaks;
import static io.tare.junit.MemoryAssertions.assertPeakBelow;
import static io.tare.junit.MemoryAssertions.assertStaysFlat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tare.EagerSession;
import io.tare.Tensor;
import io.tare.op.Ops;
import io.tare.types.TInt32;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

@DetectLeaks
final class MemoryAssertionsTest {
  private final Queue<Tensor> held = new ArrayDeque<>();

  @AfterEach
  void release() {
    held.forEach(Tensor::close);
  }

  @Test
  void aBlockAnswersOnlyForWhatItOpens() {
    held.add(TInt32.scalarOf(1));
    assertNoLeaks(() -> TInt32.scalarOf(2).close());
    assertFails(() -> assertNoLeaks(() -> held.add(TInt32.vectorOf(1, 2))), "left 1 object (8 B)");
  }

  @Test
  void aPeakIsCaughtThoughItsMemoryIsGone() {
    Executable block = () -> TInt32.vectorOf(new int[1000]).close();
    assertPeakBelow(4001, block);
    assertFails(() -> assertPeakBelow(4000, block), "peaked at 3.9 KiB (4,000 bytes)");
  }

  @Test
  void aBoundedCacheIsFlatAndAnUnboundedOneIsNot() {
    assertStaysFlat(
        20,
        () -> {
          held.add(TInt32.scalarOf(1));
          if (held.size() > 3) {
            held.remove().close();
          }
        });
    assertFails(() -> assertStaysFlat(20, () -> held.add(TInt32.scalarOf(1))), "from 10 to 20");
  }

  @Test
  void eagerValuesAreFlatOnlyIfTheyAreDropped() {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      List<Object> values = new ArrayList<>();
      assertStaysFlat(20, () -> tf.constant(new int[256]));
      assertFails(
          () -> assertStaysFlat(20, () -> values.add(tf.constant(new int[256]))),
          "rose by 10.0 KiB");
    }
  }

  @Test
  void aBlocksExceptionPassesThrough() {
    Executable failing =
        () -> {
          throw new IOException();
        };
    assertThrows(IOException.class, () -> assertNoLeaks(failing));
    assertThrows(IOException.class, () -> assertPeakBelow(1, failing));
    assertThrows(IOException.class, () -> assertStaysFlat(10, failing));
    assertThrows(IllegalArgumentException.class, () -> assertStaysFlat(9, failing));
  }

  private static void assertFails(Executable assertion, String phrase) {
    assertMentions(assertThrows(AssertionError.class, assertion).getMessage(), phrase);
  }
}
