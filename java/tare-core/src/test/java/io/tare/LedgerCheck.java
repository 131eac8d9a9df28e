package io.tare;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** Fails a test that ends with more tensors or bytes in the ledger than it began with. */
final class LedgerCheck implements BeforeEachCallback, AfterEachCallback {
  private MemoryStats before;

  @Override
  public void beforeEach(ExtensionContext context) {
    before = NativeMemory.stats();
  }

  /** What other tests dropped may be collected meanwhile, so the figures may fall. */
  @Override
  public void afterEach(ExtensionContext context) {
    MemoryStats after = NativeMemory.stats();
    assertEquals(0, Math.max(0, after.liveTensors() - before.liveTensors()), "tensors left open");
    assertEquals(
        0, Math.max(0, after.liveBytes() - before.liveBytes()), "bytes left in the ledger");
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
