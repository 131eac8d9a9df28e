package io.tare.internal;

import io.tare.memory.MemoryReport.Group;

/** Tare's events for Flight Recorder. No class of {@code jdk.jfr} loads until it has started. */
public final class Events {
  private static volatile boolean recorderHasStarted;

  private Events() {}

  /** A load into {@code owner}, which began at that {@link System#nanoTime}, has just ended. */
  public static void load(Claim owner, long startNanos) {
    long bytes = owner.measure();
    if (isWanted()) {
      FlightEvents.load(owner.name(), bytes, System.nanoTime() - startNanos);
    }
  }

  static void refusal(String message) {
    if (isWanted()) {
      FlightEvents.refusal(message);
    }
  }

  static void leak(Group leaked) {
    if (isWanted()) {
      FlightEvents.leak(leaked);
    }
  }

  /** A recording to disk sets this property; one to memory shows only by the recorder's thread. */
  private static boolean isWanted() {
    if (!recorderHasStarted
        && (System.getProperty("jdk.jfr.repository") != null || hasRecorderThread())) {
      recorderHasStarted = true;
    }
    return recorderHasStarted;
  }

  private static boolean hasRecorderThread() {
    ThreadGroup system = Thread.currentThread().getThreadGroup();
    while (system.getParent() != null) {
      system = system.getParent();
    }
    Thread[] threads = new Thread[2 * system.activeCount()];
    for (int i = system.enumerate(threads) - 1; i >= 0; i--) {
      if (threads[i].getName().equals("JFR Periodic Tasks")) {
        return true;
      }
    }
    return false;
  }
}
