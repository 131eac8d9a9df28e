package io.tare.internal;

import io.tare.memory.Tracing;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** Decides which objects get their creating line recorded. */
public final class Tracer {
  /** An object's chance of being sampled is its share of this, and never under the least. */
  private static final int ALWAYS_FROM_BYTES = 1 << 20;

  private static final int LEAST_CHANCE = ALWAYS_FROM_BYTES / 512;

  /** So many of each kind are traced first, which finds a small program's leak at once. */
  private static final int OPENING_TRACES = 32;

  private static final int UNTIL_FOUND = Integer.MAX_VALUE;

  /** For each kind, how many more objects are traced whatever their chance. */
  private static final Map<Claim.Kind, AtomicInteger> OWED = new HashMap<>();

  private static volatile Tracing level = Tracing.SAMPLED;

  static {
    for (Claim.Kind kind : Claim.Kind.values()) {
      OWED.put(kind, new AtomicInteger(OPENING_TRACES));
    }
    // Loaded now, since the first draw may come with too little stack to load a class.
    ThreadLocalRandom.current();
  }

  private Tracer() {}

  public static Tracing level() {
    return level;
  }

  public static void setLevel(Tracing newLevel) {
    level = newLevel;
  }

  /** The site of something rare, such as a new graph, which is always worth its trace. */
  public static @Nullable Site always() {
    return level != Tracing.OFF || Audit.isOn() ? Site.here() : null;
  }

  static @Nullable Site sample(Claim.Kind kind, long bytes) {
    Tracing now = level;
    boolean traced = now == Tracing.SAMPLED ? isOwed(kind) || isDrawn(bytes) : now == Tracing.ALL;
    return traced || Audit.isOn() ? Site.here() : null;
  }

  /** Traces every object of a kind that has leaked from an unknown line, or stops doing so. */
  static void hunt(Claim.Kind kind, boolean hunting) {
    owed(kind).set(hunting ? UNTIL_FOUND : 0);
  }

  private static AtomicInteger owed(Claim.Kind kind) {
    return Objects.requireNonNull(OWED.get(kind));
  }

  private static boolean isOwed(Claim.Kind kind) {
    int owed = owed(kind).get();
    if (owed > 0 && owed != UNTIL_FOUND) {
      owed(kind).compareAndSet(owed, owed - 1);
    }
    return owed > 0;
  }

  private static boolean isDrawn(long bytes) {
    return ThreadLocalRandom.current().nextInt(ALWAYS_FROM_BYTES) < Math.max(bytes, LEAST_CHANCE);
  }
}
