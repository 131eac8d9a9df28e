package io.tare.model;

import io.tare.SavedModelBundle;
import io.tare.internal.ModelSource;
import java.lang.ref.WeakReference;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;

/**
 * Gives every part of a program that wants a model the same copy of it.
 *
 * <pre>{@code
 * try (SavedModelBundle model = SharedModels.acquire("models/ner")) {
 *   ...
 * }
 * }</pre>
 *
 * <p>Each holder gets a lease: a bundle of its own on the one copy, as from {@link
 * SavedModelBundle#share}. Closing a lease affects no other, and the model is freed with the last.
 * A lease that is never closed is given up when it becomes unreachable, with a warning.
 *
 * <p>Holders see each other's writes to variables and tables. The files are not looked at again
 * while a lease is open, so acquire a new version by its own folder.
 */
public final class SharedModels {
  private record Key(String source, Set<String> tags) {}

  /** The leases on one model. They are held weakly, so the native side alone counts its holders. */
  private static final class Leases {
    final ReentrantLock lock = new ReentrantLock();

    /** Guarded by the lock, or by MODELS while nobody is acquiring. */
    final Deque<WeakReference<SavedModelBundle>> given = new ArrayDeque<>();

    /** Guarded by MODELS. */
    int acquiring;

    SavedModelBundle acquire(Supplier<SavedModelBundle> load) {
      lock.lock();
      try {
        given.removeIf(Leases::hasEnded);
        SavedModelBundle lease = shareOrLoad(load);
        given.add(new WeakReference<>(lease));
        return lease;
      } finally {
        lock.unlock();
      }
    }

    private SavedModelBundle shareOrLoad(Supplier<SavedModelBundle> load) {
      for (WeakReference<SavedModelBundle> reference : given) {
        SavedModelBundle open = reference.get();
        try {
          if (open != null) {
            return open.share();
          }
        } catch (IllegalStateException closedMeanwhile) {
          // Another may still be open.
        }
      }
      return load.get();
    }

    boolean isUnused() {
      return acquiring == 0 && given.stream().allMatch(Leases::hasEnded);
    }

    private static boolean hasEnded(WeakReference<SavedModelBundle> reference) {
      SavedModelBundle lease = reference.get();
      return lease == null || lease.isClosed();
    }
  }

  private static final Map<Key, Leases> MODELS = new HashMap<>();

  private SharedModels() {}

  /**
   * Returns a lease on a model, and loads it if no lease is open. Callers that race wait for the
   * one load. If that fails, it throws what {@link SavedModelBundle.Loader#load} throws, and the
   * next caller tries again.
   *
   * @param location what {@link SavedModelBundle#loader(String)} takes
   * @param tags those of the graph to load; with none, it is {@code serve}
   */
  public static SavedModelBundle acquire(String location, String... tags) {
    return acquire(ModelSource.of(location), SavedModelBundle.loader(location), tags);
  }

  /** Like {@link #acquire(String, String...)}, on any file system. */
  public static SavedModelBundle acquire(Path path, String... tags) {
    return acquire(ModelSource.of(path), SavedModelBundle.loader(path), tags);
  }

  private static SavedModelBundle acquire(
      ModelSource source, SavedModelBundle.Loader loader, String[] tags) {
    String[] wanted = tags.length == 0 ? new String[] {SavedModelBundle.DEFAULT_TAG} : tags;
    loader.withTags(wanted);
    Key key = new Key(source.identity(), Set.copyOf(List.of(wanted)));
    Leases leases;
    synchronized (MODELS) {
      if (!MODELS.containsKey(key)) {
        MODELS.values().removeIf(Leases::isUnused);
      }
      leases = MODELS.computeIfAbsent(key, absent -> new Leases());
      leases.acquiring++;
    }
    try {
      return leases.acquire(loader::load);
    } finally {
      synchronized (MODELS) {
        leases.acquiring--;
      }
    }
  }
}
