package io.tare.model;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

final class ThreadsTest {
  @Test
  void aLoadThatMeetsACloseStillRunsOnce() {
    ScheduledThreadPoolExecutor closesJustAfterItsCheck =
        new ScheduledThreadPoolExecutor(1) {
          @Override
          public boolean isShutdown() {
            boolean wasShutDown = super.isShutdown();
            shutdown();
            return wasShutDown;
          }
        };
    AtomicInteger runs = new AtomicInteger();
    Threads.submitOrRun(closesJustAfterItsCheck, runs::incrementAndGet);
    assertEquals(1, runs.get());
    Threads.submitOrRun(closesJustAfterItsCheck, runs::incrementAndGet);
    assertEquals(2, runs.get());
  }
}
