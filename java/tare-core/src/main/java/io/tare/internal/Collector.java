package io.tare.internal;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.ref.ReferenceQueue;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Frees the native objects of owners that were dropped without being closed.
 *
 * <p>This is a cleaner of our own because {@link java.lang.ref.Cleaner} takes one global lock for
 * each object, and can't be waited for. A daemon thread follows the JVM's own collections. An idle
 * heap has none, so the native side also calls {@link #relievePressure} and {@link #avertRefusal},
 * on the thread that wants memory.
 */
final class Collector implements Runnable {
  static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();

  /**
   * The thread ends after this long with nothing open, so that the class loader can be unloaded.
   */
  private static final long IDLE_MILLIS = SECONDS.toMillis(30);

  private static final long SHORTEST_BACKOFF_NANOS = MILLISECONDS.toNanos(250);
  private static final long LONGEST_BACKOFF_NANOS = SECONDS.toNanos(10);
  private static final int BATCH = 1024;
  private static final Roster[] ROSTERS = new Roster[64];
  private static final AtomicBoolean WATCHING = new AtomicBoolean();

  /** Held while freeing, so that whoever gets it next finds the memory already given back. */
  private static final Object FREEING = new Object();

  // Guarded by FREEING.
  private static long backoffNanos;
  private static long lastFutileCollection;

  static {
    for (int i = 0; i < ROSTERS.length; i++) {
      ROSTERS[i] = new Roster();
    }
  }

  private Collector() {}

  static Roster rosterOfThisThread() {
    return ROSTERS[(int) (Thread.currentThread().getId() % ROSTERS.length)];
  }

  /** Makes sure that the daemon thread is running. */
  static void keepWatch() {
    if (!WATCHING.get() && WATCHING.compareAndSet(false, true)) {
      Thread thread = new Thread(null, new Collector(), "tare-cleaner", 0, false);
      thread.setDaemon(true);
      thread.setContextClassLoader(null);
      thread.start();
    }
  }

  @Override
  public void run() {
    while (true) {
      try {
        Claim orphan = (Claim) QUEUE.remove(IDLE_MILLIS);
        if (orphan != null) {
          drain(orphan, BATCH);
        } else if (retire()) {
          return;
        }
      } catch (InterruptedException | OutOfMemoryError e) {
        // Neither is a reason to stop: nothing else would free what is still open.
      }
    }
  }

  /** Frees some of what the JVM has reported. */
  static void drain(int most) {
    drain((Claim) QUEUE.poll(), most);
  }

  /** Called when objects hold much more than survived the last collection. */
  static void relievePressure() {
    synchronized (FREEING) {
      if (Native.isCollectionDue()) {
        collect();
      }
    }
    Leaks.warn();
  }

  /**
   * Called before memory is refused. After a collection that didn't make room, refusals cause no
   * other for a time that doubles with each such failure.
   */
  static void avertRefusal(long heldAtMost) {
    synchronized (FREEING) {
      if (Native.heldBytes() > heldAtMost) {
        boolean backingOff =
            backoffNanos > 0 && System.nanoTime() - lastFutileCollection < backoffNanos;
        if (backingOff) {
          return;
        }
        collect();
        if (Native.heldBytes() > heldAtMost) {
          lastFutileCollection = System.nanoTime();
          backoffNanos = Math.max(SHORTEST_BACKOFF_NANOS, 2 * backoffNanos);
          backoffNanos = Math.min(LONGEST_BACKOFF_NANOS, backoffNanos);
        } else {
          backoffNanos = 0;
        }
      }
    }
    Leaks.warn();
  }

  /** The JVM fills the queue some time after a collection, so this reads the rosters instead. */
  private static void collect() {
    System.gc();
    List<Claim> orphans = new ArrayList<>();
    for (Roster roster : ROSTERS) {
      roster.findOrphans(orphans);
    }
    for (Claim orphan : orphans) {
      reclaim(orphan);
    }
    Native.markSurvivors(true);
  }

  private static void drain(@Nullable Claim first, int most) {
    if (first == null) {
      return;
    }
    synchronized (FREEING) {
      boolean leaked = false;
      Claim orphan = first;
      for (int left = most; orphan != null; orphan = --left > 0 ? (Claim) QUEUE.poll() : null) {
        leaked |= reclaim(orphan);
      }
      if (leaked) {
        Native.markSurvivors(false);
      }
    }
    Leaks.warn();
  }

  /** Returns whether the orphan was a leak. */
  private static boolean reclaim(Claim orphan) {
    boolean leaked = orphan.close() && orphan.kind.mustBeClosed;
    if (leaked) {
      Leaks.record(orphan);
    }
    return leaked;
  }

  /** Openers enrol before they look at the flag, so either they see it clear or this sees them. */
  private static boolean retire() {
    WATCHING.set(false);
    for (Roster roster : ROSTERS) {
      if (!roster.isEmpty()) {
        return !WATCHING.compareAndSet(false, true);
      }
    }
    return true;
  }
}
