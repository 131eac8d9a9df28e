package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static io.tare.Models.addToTotal;
import static io.tare.Models.total;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.model.SharedModels;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@DetectLeaks
class SharedModelsTest {
  private static final Path COUNTER = Models.path("v2_counter");

  @Test
  void holdersShareOneCopyUntilTheLastLeaseIsClosed() {
    SavedModelBundle first = SharedModels.acquire(COUNTER);
    addToTotal(first, 4);
    long loaded = NativeMemory.stats().liveBytes();
    try (SavedModelBundle second = SharedModels.acquire(COUNTER + "/../v2_counter/", "serve")) {
      assertTrue(NativeMemory.stats().liveBytes() <= loaded);
      first.close();
      first.close();
      assertClosed(() -> total(first));
      assertClosed(first::share);
      try (SavedModelBundle third = SharedModels.acquire(COUNTER)) {
        assertEquals(5, total(second));
        assertEquals(5, total(third));
      }
    }
    try (SavedModelBundle fresh = SharedModels.acquire(COUNTER)) {
      assertEquals(1, total(fresh));
    }
  }

  @Test
  void callersThatRaceGetTheSameCopy() throws Exception {
    int callers = 8;
    CyclicBarrier start = new CyclicBarrier(callers);
    Callable<SavedModelBundle> acquire =
        () -> {
          start.await();
          return SharedModels.acquire(COUNTER);
        };
    ExecutorService threads = Executors.newFixedThreadPool(callers);
    List<Future<SavedModelBundle>> leases =
        threads.invokeAll(Collections.nCopies(callers, acquire));
    threads.shutdown();
    addToTotal(leases.get(0).get(), 1);
    for (Future<SavedModelBundle> lease : leases) {
      try (SavedModelBundle model = lease.get()) {
        assertEquals(2, total(model));
      }
    }
  }

  @Test
  void otherTagsAreAnotherModel() {
    try (SavedModelBundle serving = SharedModels.acquire(Models.path("v1_sharded"));
        SavedModelBundle training =
            SharedModels.acquire(Models.path("v1_sharded"), "train", "gpu")) {
      assertEquals(1, serving.signatures().size());
      assertEquals(0, training.signatures().size());
    }
  }

  @Test
  void aFailedLoadIsNotRememberedAndALoadedModelNeedsNoFiles(@TempDir Path folder)
      throws IOException {
    Path path = folder.toRealPath().resolve("model");
    assertFails(TensorFlowException.class, () -> SharedModels.acquire(path), path.toString());
    Models.copy("v2_counter", path);
    try (SavedModelBundle first = SharedModels.acquire(path)) {
      Models.delete(path);
      try (SavedModelBundle second = SharedModels.acquire(path)) {
        assertEquals(1, total(second));
      }
    }
  }

  @Test
  void aForgottenLeaseHoldsTheModelOnlyWhileItIsReachable() throws Exception {
    ChildJvm.run(getClass(), "forgetALease");
  }

  static void forgetALease() throws InterruptedException {
    List<SessionFunction> kept = SharedModels.acquire(COUNTER).functions();
    System.gc();
    try (SavedModelBundle second = SharedModels.acquire(COUNTER)) {
      addToTotal(second, 1);
    }
    assertArrayEquals(new float[] {2}, Models.apply(kept.get(1), 0));
    kept.clear();
    Garbage.collectUntil(
        () -> NativeMemory.stats().liveBytes() == 0 && NativeMemory.stats().reclaimedLeaks() == 1);
  }
}
