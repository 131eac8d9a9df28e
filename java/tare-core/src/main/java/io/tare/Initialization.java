package io.tare;

import io.tare.internal.Claim;
import io.tare.internal.Words;
import java.util.concurrent.locks.ReentrantLock;

/**
 * How far one session has got with its graph's initializers. Callers keep the session reachable.
 */
final class Initialization {
  private final Initializers initializers;
  private final Claim session;
  private final long timeoutMillis;
  private final boolean isAutomatic;
  private final ReentrantLock running = new ReentrantLock();

  /** How many have run. */
  private volatile int done;

  Initialization(Graph graph, Claim session, long timeoutMillis, boolean isAutomatic) {
    this.initializers = graph.initializers();
    this.session = session;
    this.timeoutMillis = timeoutMillis;
    this.isAutomatic = isAutomatic;
  }

  /** Returns once all have run. It takes no lock if they have, because every run asks. */
  void require() {
    if (done == initializers.count()) {
      return;
    }
    if (!isAutomatic) {
      throw new IllegalStateException(
          "the graph has initializers that have not run, and autoInit is off;"
              + " call Session.initialize() first");
    }
    run(false);
  }

  /** Runs those that have not run, or all of them again. */
  void run(boolean again) {
    running.lock();
    try {
      session.requireOpen();
      int start = again ? 0 : done;
      Words pending = new Words();
      for (int id : initializers.from(start)) {
        pending.add(id);
      }
      if (pending.size() > 0) {
        new Request(0, new Words(), pending).send(session, timeoutMillis, null);
        done = start + pending.size();
      }
    } finally {
      running.unlock();
    }
  }
}
