package io.tare.model;

import static java.util.concurrent.TimeUnit.SECONDS;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.internal.Limits;
import io.tare.internal.Region;
import io.tare.internal.Shortage;
import io.tare.internal.Wording;
import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;

/**
 * The memory that a registry's models share. They are loaded under one account of the ledger, which
 * is what enforces the limit; this makes room under it, by unloading the least recently used.
 */
final class Budget {
  /** How long a load holds calls back, while it waits for the runs in progress to end. */
  private static final long PATIENCE_NANOS = SECONDS.toNanos(5);

  final long limit;
  private final Dispatcher dispatcher;
  private final Region account;

  /** The models that are loaded, the least recently used first. Guarded by the dispatcher. */
  private final Set<Versions> loaded = new LinkedHashSet<>();

  /** Versions that were retired while they were leased. Guarded by the dispatcher. */
  private final List<Version> lingering = new ArrayList<>();

  /** What the last refused load needed in passing, above its estimate. The loader's alone. */
  private long surplus;

  Budget(long limit, Dispatcher dispatcher) {
    this.limit = limit;
    this.dispatcher = dispatcher;
    this.account = Region.openBudget("the managed models", Limits.check(limit));
  }

  long liveBytes() {
    return account.liveBytes();
  }

  long peakBytes() {
    return account.peakBytes();
  }

  /** The lock is held. */
  void noteUse(Versions model) {
    loaded.remove(model);
    loaded.add(model);
  }

  /** The lock is held. */
  void forget(Versions model) {
    loaded.remove(model);
  }

  /** The lock is held. */
  void noteRetired(Version version) {
    lingering.add(version);
    lingering.removeIf(retired -> !retired.isLeased());
  }

  /** Puts a model that is loaded meanwhile on this thread under the budget. */
  <T> T charge(Supplier<T> load) {
    Region before = account.visit();
    try {
      return load.get();
    } finally {
      account.leave(before);
    }
  }

  /**
   * Makes room for a version, and loads it. A load needs more in passing than its estimate, so one
   * that is refused is tried again: with more unloaded, and at last with all calls held back.
   *
   * @throws OverloadedException if the room is held by what will end
   * @throws TFResourceExhaustedException if it is held by what stays
   */
  Version admit(Versions model, long estimate, Supplier<Version> load) {
    long staying = dispatcher.ask(() -> bytesThatStay(model));
    if (estimate > Math.min(limit, NativeMemory.stats().limitBytes()) - staying) {
      throw noRoom(model, estimate, staying);
    }
    dispatcher.locked(dispatcher.gate::enter);
    try {
      try {
        return loadMakingRoom(model, estimate, load, false);
      } catch (TFResourceExhaustedException refusal) {
        if (isBeyondHelp(refusal)) {
          throw refusal;
        }
      }
      return loadAlone(model, estimate, load);
    } finally {
      dispatcher.locked(
          () -> {
            dispatcher.gate.leave();
            dispatcher.dispatch();
          });
    }
  }

  /** Unloads idle models until that much is freed, and returns whether there was any. */
  boolean unloadIdle(Versions spared, long bytes) {
    long freed = 0;
    while (freed <= bytes) {
      long more = unloadOne(spared, false);
      if (more == 0) {
        break;
      }
      freed += more;
    }
    return freed > 0;
  }

  /** Whether room will come when other models are idle, or leases end. The lock is held. */
  boolean hasGuestsBeside(Versions model) {
    return lingering.stream().anyMatch(Version::isLeased)
        || loaded.stream().anyMatch(other -> other.isOnDemand() && !other.equals(model));
  }

  /** What no unloading can free for this model. The lock is held. */
  long bytesThatStay(Versions needy) {
    return loaded.stream()
        .filter(model -> !model.isOnDemand() || model.equals(needy))
        .mapToLong(Versions::restingBytes)
        .sum();
  }

  void close() {
    account.close();
  }

  private Version loadAlone(Versions model, long estimate, Supplier<Version> load) {
    dispatcher.locked(() -> dispatcher.gate.countLoner(1));
    boolean isAlone = dispatcher.await(PATIENCE_NANOS, () -> dispatcher.gate.inside() == 1);
    try {
      return loadMakingRoom(model, estimate, load, true);
    } catch (TFResourceExhaustedException refusal) {
      if (isBeyondHelp(refusal) || (isAlone && !dispatcher.ask(() -> hasGuestsBeside(model)))) {
        throw refusal;
      }
      throw new OverloadedException(
          model.name, "calls and leases hold the room for now: " + refusal.getMessage(), refusal);
    } finally {
      dispatcher.locked(() -> dispatcher.gate.countLoner(-1));
    }
  }

  private Version loadMakingRoom(
      Versions model, long estimate, Supplier<Version> load, boolean evenIfAwaited) {
    long spare = Math.min(surplus, 4 * estimate);
    for (boolean isRetry = false; ; isRetry = true) {
      boolean hasUnloaded = true;
      while (hasUnloaded && freeBytes() < estimate + spare) {
        hasUnloaded = unloadOne(model, evenIfAwaited) > 0;
      }
      long free = freeBytes();
      if (free < estimate) {
        throw noRoom(model, estimate, liveBytes());
      }
      try {
        Version version = load.get();
        surplus = isRetry ? free - estimate : surplus;
        return version;
      } catch (TFResourceExhaustedException refusal) {
        if (isBeyondHelp(refusal) || unloadOne(model, evenIfAwaited) == 0) {
          throw refusal;
        }
        spare = Math.max(2 * (free - estimate), estimate / 4);
      }
    }
  }

  /** Returns what the model held, or 0 if none can go. */
  private long unloadOne(Versions spared, boolean evenIfAwaited) {
    Optional<Versions.Unloaded> unloaded =
        dispatcher.ask(
            () ->
                loaded.stream()
                    .filter(model -> !model.equals(spared) && model.canUnload(evenIfAwaited))
                    .findFirst()
                    .flatMap(Versions::unload));
    return unloaded.map(Versions.Unloaded::finish).orElse(0L);
  }

  private static boolean isBeyondHelp(TFResourceExhaustedException refusal) {
    return Shortage.of(refusal).map(lack -> lack.isOfModel() || lack.isHopeless(0)).orElse(true);
  }

  private long freeBytes() {
    MemoryStats process = NativeMemory.stats();
    return Math.min(limit - liveBytes(), process.limitBytes() - process.liveBytes());
  }

  private TFResourceExhaustedException noRoom(Versions model, long estimate, long held) {
    MemoryStats process = NativeMemory.stats();
    boolean isSwap = dispatcher.ask(() -> model.current() != null);
    boolean isBudget = limit - held < estimate;
    return new TFResourceExhaustedException(
        "it will hold about %s, but %s is %s and %s of that is in use%s"
            .formatted(
                Wording.size(estimate),
                isBudget ? "the budget" : "tare.memory.limit",
                Wording.size(isBudget ? limit : process.limitBytes()),
                Wording.size(isBudget ? held : process.liveBytes()),
                isSwap ? ". A swap needs room for both versions" : ""));
  }
}
