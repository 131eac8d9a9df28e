package io.tare;

import java.util.Arrays;
import java.util.BitSet;

/** The ids of a graph's initializers, oldest first. A session remembers how many it has run. */
final class Initializers {
  private final BitSet members = new BitSet();
  private int[] ids = new int[4];
  private volatile int count;

  synchronized void add(int id) {
    int size = count;
    if (size == ids.length) {
      ids = Arrays.copyOf(ids, 2 * size);
    }
    ids[size] = id;
    members.set(id);
    count = size + 1;
  }

  synchronized boolean has(int id) {
    return members.get(id);
  }

  synchronized int[] from(int start) {
    return Arrays.copyOfRange(ids, start, count);
  }

  /** Takes no lock, because every run asks. */
  int count() {
    return count;
  }
}
