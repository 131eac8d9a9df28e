package io.tare.internal;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;

/** Which models are open, by their names as owners. {@code tare-micrometer} follows this. */
public final class OpenModels {
  private static final Map<String, Integer> HOLDERS = new ConcurrentHashMap<>();
  private static final List<Runnable> LISTENERS = new CopyOnWriteArrayList<>();

  private OpenModels() {}

  public static Set<String> names() {
    return Set.copyOf(HOLDERS.keySet());
  }

  /** The listener runs on each thread that opens or closes a model, after it has. */
  public static void addListener(Runnable listener) {
    LISTENERS.add(listener);
  }

  public static void removeListener(Runnable listener) {
    LISTENERS.remove(listener);
  }

  static void count(String name, int change) {
    synchronized (HOLDERS) {
      int holders = HOLDERS.getOrDefault(name, 0) + change;
      if (holders == 0) {
        HOLDERS.remove(name);
      } else {
        HOLDERS.put(name, holders);
      }
    }
    for (Runnable listener : LISTENERS) {
      try {
        listener.run();
      } catch (RuntimeException e) {
        Log.warn("The meters of " + Wording.plain(name) + " could not be updated: " + e);
      }
    }
  }
}
