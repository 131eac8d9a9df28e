package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.tare.memory.MemoryReport.Pauses;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.security.PrivilegedAction;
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
public final class Collector implements Runnable {
  static final ReferenceQueue<Object> QUEUE = new ReferenceQueue<>();

  /** Loading JMX and the stack walker takes a core, which the program's first answer may need. */
  private static final long LOADING_AFTER_NANOS = MILLISECONDS.toNanos(800);

  /**
   * How often the thread refreshes the sizes that heap dumps show. If nothing is open then, it
   * ends, so that the class loader can be unloaded.
   */
  private static final long ROUND_NANOS = SECONDS.toNanos(30);

  private static final long SHORTEST_BACKOFF_NANOS = MILLISECONDS.toNanos(250);
  private static final long LONGEST_BACKOFF_NANOS = SECONDS.toNanos(10);
  private static final int BATCH = 1024;
  private static final Roster[] ROSTERS = new Roster[64];
  private static final AtomicBoolean WATCHING = new AtomicBoolean();

  /** Held while freeing, so that whoever gets it next finds the memory already given back. */
  private static final Object FREEING = new Object();

  private static volatile boolean wantsBeans;

  // Written under FREEING.
  private static long backoffNanos;
  private static long lastFutileCollection;
  private static volatile @Nullable Pauses pauses;
  private static volatile boolean ignored;

  static {
    for (int i = 0; i < ROSTERS.length; i++) {
      ROSTERS[i] = new Roster();
    }
  }

  private Collector() {}

  /** Frees what has been dropped, and gives all free pages back. */
  public static void trim() {
    synchronized (FREEING) {
      collect();
    }
    Native.purge();
    Leaks.publish();
  }

  static void setWantsBeans(boolean wanted) {
    wantsBeans = wanted;
  }

  static Roster rosterOfThisThread() {
    return ROSTERS[(int) (Thread.currentThread().getId() % ROSTERS.length)];
  }

  /** Every open claim but those that depend on another. */
  static List<Claim> openClaims() {
    List<Claim> open = new ArrayList<>();
    for (Roster roster : ROSTERS) {
      roster.forEach(open::add);
    }
    return open;
  }

  static Pauses collections() {
    Pauses sofar = pauses;
    return sofar == null ? new Pauses(0, 0, 0) : sofar;
  }

  /** Whether the JVM did nothing when it was last asked for a collection. */
  static boolean isIgnored() {
    return ignored;
  }

  /** Makes sure that the daemon thread is running. */
  static void keepWatch() {
    if (!WATCHING.get() && WATCHING.compareAndSet(false, true)) {
      // Before JDK 24 a plain new thread holds the class loader of every caller on the stack.
      PrivilegedAction<Thread> make =
          () -> new Thread(null, new Collector(), "tare-cleaner", 0, false);
      @SuppressWarnings("removal")
      Thread thread = java.security.AccessController.doPrivileged(make);
      thread.setDaemon(true);
      thread.setContextClassLoader(null);
      thread.start();
    }
  }

  @Override
  public void run() {
    follow(LOADING_AFTER_NANOS);
    boolean hasBeans = wantsBeans && ModuleLayer.boot().findModule("java.management").isPresent();
    do {
      try {
        if (hasBeans) {
          Beans.register();
        }
        for (Roster roster : ROSTERS) {
          roster.measureOwners();
        }
        Site.loadWalker();
      } catch (RuntimeException | Error e) {
        // The next round tries again.
      }
      follow(ROUND_NANOS);
    } while (!retire(hasBeans));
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
    Leaks.publish();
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
    Leaks.publish();
  }

  /** Called to throw a refusal. */
  @SuppressWarnings("DoNotCallSuggester") // Only the native library calls it.
  static void refuse(byte[] message) {
    throw Refusals.explain(new String(message, UTF_8));
  }

  /** Frees what the JVM reports, for this long. */
  private static void follow(long nanos) {
    long end = System.nanoTime() + nanos;
    for (long left = nanos; left > 0; left = end - System.nanoTime()) {
      try {
        drain((Claim) QUEUE.remove(left / 1_000_000 + 1), BATCH);
      } catch (InterruptedException | RuntimeException | Error e) {
        // A full heap or a broken logger is no reason to stop: nothing else frees what is open.
      }
    }
  }

  private static void collect() {
    long start = System.nanoTime();
    WeakReference<Object> witness = new WeakReference<>(new Object());
    System.gc();
    ignored = !witness.refersTo(null);
    sweep();
    Native.markSurvivors(true);
    long took = System.nanoTime() - start;
    Pauses before = collections();
    long longest = Math.max(took, before.longestNanos());
    pauses = new Pauses(before.count() + 1, before.totalNanos() + took, longest);
  }

  /**
   * Frees every orphan. The JVM fills the queue slowly after a collection, so this reads the
   * rosters, and one warning can count all that a line has leaked.
   */
  private static void sweep() {
    List<Claim> orphans = new ArrayList<>();
    for (Roster roster : ROSTERS) {
      roster.findOrphans(orphans);
    }
    List<Claim> leaks = new ArrayList<>();
    for (Claim orphan : orphans) {
      if (orphan.reclaim()) {
        leaks.add(orphan);
      }
    }
    if (!leaks.isEmpty()) {
      Leaks.record(leaks);
    }
  }

  private static void drain(@Nullable Claim first, int most) {
    if (first == null) {
      return;
    }
    boolean leaked = false;
    synchronized (FREEING) {
      Claim orphan = first;
      for (int left = most; orphan != null; orphan = --left > 0 ? (Claim) QUEUE.poll() : null) {
        if (orphan.isOwedAClose()) {
          leaked = true;
          sweep();
          Native.markSurvivors(false);
        } else {
          orphan.reclaim();
        }
      }
    }
    if (leaked) {
      Leaks.publish();
    }
  }

  /** Openers enrol before they look at the flag, so either they see it clear or this sees them. */
  private static boolean retire(boolean hasBeans) {
    WATCHING.set(false);
    for (Roster roster : ROSTERS) {
      if (!roster.isEmpty()) {
        return !WATCHING.compareAndSet(false, true);
      }
    }
    if (hasBeans && Collector.class.getClassLoader() != ClassLoader.getSystemClassLoader()) {
      Beans.unregister();
    }
    return true;
  }
}
