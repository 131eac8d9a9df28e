package io.tare.model;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/**
 * Gives the models of a registry their turns to start a run.
 *
 * <p>Its one lock guards the state of all their queues, gates and versions. Nothing slow happens
 * under it: no run, load or free, and none of the application's code.
 */
final class Dispatcher {
  final Threads threads = new Threads();

  /** For the budget and the process's limit, which all runs and loads share. */
  final Gate gate = new Gate(Integer.MAX_VALUE);

  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private final Set<CallQueue> inLine = new LinkedHashSet<>();

  /** Answers for which no thread could be made. Whoever holds the lock gives them on leaving it. */
  private final List<Runnable> ungiven = new ArrayList<>();

  void locked(Runnable work) {
    lock.lock();
    try {
      work.run();
    } finally {
      unlock();
    }
  }

  <T> T ask(Supplier<T> work) {
    lock.lock();
    try {
      return work.get();
    } finally {
      unlock();
    }
  }

  /** Answers a caller, whose callbacks may block, on another thread if there can be one. */
  void answer(Runnable answer) {
    try {
      threads.work(answer);
    } catch (OutOfMemoryError noThread) {
      locked(() -> ungiven.add(answer));
    }
  }

  /** Says that a queue may be able to start a run. The lock is held. */
  void wake(CallQueue queue) {
    inLine.add(queue);
    dispatch();
  }

  /** Starts what can start, and lets those who wait look again. The lock is held. */
  void dispatch() {
    while (gate.hasRoom() && !inLine.isEmpty()) {
      Iterator<CallQueue> first = inLine.iterator();
      CallQueue queue = first.next();
      first.remove();
      if (queue.startRun()) {
        inLine.add(queue);
      }
    }
    changed.signalAll();
  }

  /** Returns whether the condition came true in time. An interrupt ends the wait, and stays set. */
  boolean await(long nanos, BooleanSupplier condition) {
    lock.lock();
    try {
      for (long left = nanos; !condition.getAsBoolean(); left = changed.awaitNanos(left)) {
        if (left <= 0) {
          return false;
        }
      }
      return true;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    } finally {
      lock.unlock();
    }
  }

  private void unlock() {
    if (ungiven.isEmpty() || lock.getHoldCount() > 1) {
      lock.unlock();
      return;
    }
    List<Runnable> answers = List.copyOf(ungiven);
    ungiven.clear();
    lock.unlock();
    answers.forEach(Runnable::run);
  }
}
