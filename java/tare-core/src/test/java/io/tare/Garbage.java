package io.tare;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.memory.NativeMemory;
import java.util.function.BooleanSupplier;

/** Waits for what follows a garbage collection. */
final class Garbage {
  private Garbage() {}

  /** At most twice: a scope that failed to close is collected one round after its members. */
  static void trimUntil(BooleanSupplier done) {
    for (int round = 0; round < 2 && !done.getAsBoolean(); round++) {
      NativeMemory.trim();
    }
  }

  static void collectUntil(BooleanSupplier done) throws InterruptedException {
    long start = System.nanoTime();
    while (!done.getAsBoolean()) {
      assertTrue(System.nanoTime() - start < SECONDS.toNanos(60), "nothing was collected");
      System.gc();
      Thread.sleep(20);
    }
  }
}
