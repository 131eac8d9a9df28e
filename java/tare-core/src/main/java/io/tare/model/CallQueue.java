package io.tare.model;

import io.tare.internal.Wording;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A model's calls that have not ended. Unless a method says otherwise, the lock is held. */
final class CallQueue {
  final Versions model;

  /** {@code model 'ner'}, for messages. */
  final String subject;

  /** For the model's own memory limit. */
  final Gate gate;

  private final ModelOptions options;
  private final Dispatcher dispatcher;
  private final Budget budget;
  private final Deque<Call> waiting = new ArrayDeque<>();
  private final Set<Run> runs = new HashSet<>();

  /** Wakes the queue when this call has waited long enough for a batch. */
  private @Nullable Future<?> alarm;

  private @Nullable Call alarmed;
  private boolean isClosing;

  CallQueue(Versions model, ModelOptions options, Dispatcher dispatcher, Budget budget) {
    this.model = model;
    this.subject = "model '" + Wording.plain(model.name) + "'";
    this.gate = new Gate(options.maxRuns);
    this.options = options;
    this.dispatcher = dispatcher;
    this.budget = budget;
  }

  /** Takes the call, or throws. A timeout of zero is none. */
  void add(Call call, long timeoutNanos) {
    if (isClosing) {
      throw model.closed();
    }
    if (timeoutNanos > 0) {
      try {
        call.deadline = dispatcher.threads.after(timeoutNanos, () -> expire(call, timeoutNanos));
      } catch (OutOfMemoryError noThread) {
        throw unableToStart(noThread);
      }
    }
    waiting.add(call);
    dispatcher.wake(this);
    if (call.run == null && waiting.size() > options.maxQueued) {
      waiting.removeLastOccurrence(call);
      throw overloaded();
    }
  }

  /** Puts calls back at the front, in their order. */
  void putBack(List<Call> calls) {
    for (int at = calls.size() - 1; at >= 0; at--) {
      waiting.addFirst(calls.get(at));
    }
  }

  /** Refuses the newest call, if one that came back has taken its place in a full queue. */
  void shed() {
    if (waiting.size() > options.maxQueued) {
      stop(waiting.getLast(), overloaded());
    }
  }

  /** Returns whether the first call has left the queue: to run, or refused for want of a thread. */
  boolean startRun() {
    if (waiting.isEmpty() || !gate.hasRoom()) {
      return false;
    }
    try {
      return startFirst();
    } catch (OutOfMemoryError noThread) {
      return markStopped(waiting.getFirst(), unableToStart(noThread));
    }
  }

  private boolean startFirst() {
    Version version = model.current();
    if (version == null) {
      model.demand();
      return false;
    }
    Call first = waiting.getFirst();
    Batch batch = Batch.gather(waiting, version, options.batching);
    boolean canWait = !batch.isFull() && !isClosing && waiting.size() <= options.maxQueued;
    long early = canWait ? first.start + batch.maxWaitNanos() - System.nanoTime() : 0;
    setAlarm(early > 0 ? first : null, early);
    if (early > 0) {
      return false;
    }
    Run run = new Run(this, model.use(), batch, dispatcher, budget);
    batch.calls.forEach(waiting::removeFirstOccurrence);
    runs.add(run);
    try {
      dispatcher.threads.work(run);
    } catch (OutOfMemoryError noThread) {
      runs.remove(run);
      run.withdraw();
      putBack(batch.calls);
      throw noThread;
    }
    return true;
  }

  void remove(Run run) {
    runs.remove(run);
    dispatcher.wake(this);
  }

  /**
   * Ends a call early. If that leaves its run with nobody to answer, the run is stopped, and gives
   * the reason once its memory is free.
   */
  void stop(Call call, RuntimeException reason) {
    if (markStopped(call, reason)) {
      dispatcher.wake(this);
    }
  }

  void stopAll(Supplier<RuntimeException> reason) {
    List<Call> calls = new ArrayList<>(waiting);
    if (isClosing) {
      runs.forEach(run -> calls.addAll(run.calls()));
    }
    calls.forEach(call -> markStopped(call, reason.get()));
    dispatcher.wake(this);
  }

  /** Refuses new calls, and lets none wait for a batch. */
  void startClosing() {
    isClosing = true;
    dispatcher.wake(this);
  }

  boolean isClosing() {
    return isClosing;
  }

  boolean isEmpty() {
    return waiting.isEmpty() && runs.isEmpty();
  }

  int waitingCalls() {
    return waiting.size();
  }

  int runningCalls() {
    return runs.stream().mapToInt(run -> run.calls().size()).sum();
  }

  private OverloadedException overloaded() {
    String message =
        "%s is overloaded: its queue is full, with %s running and %d waiting. Try again later"
            .formatted(subject, Wording.count(runningCalls(), "call"), options.maxQueued);
    return new OverloadedException(model.name, message, null);
  }

  private OverloadedException unableToStart(OutOfMemoryError cause) {
    String message = "%s can't start a call; try again later: %s".formatted(subject, cause);
    return new OverloadedException(model.name, message, cause);
  }

  private boolean markStopped(Call call, RuntimeException reason) {
    if (call.hasEnded || call.stopReason != null) {
      return false;
    }
    call.stopReason = reason;
    Run run = call.run;
    if (run == null) {
      waiting.removeFirstOccurrence(call);
      call.releaseInputs();
    } else if (run.stopIfUnwanted()) {
      return false;
    }
    call.end();
    dispatcher.answer(() -> call.fail(reason));
    return true;
  }

  /** The lock is not held. */
  private void expire(Call call, long timeoutNanos) {
    dispatcher.locked(
        () -> {
          String message =
              "a call of %s took longer than its timeout of %s, and was %s"
                  .formatted(
                      subject,
                      Wording.millis(timeoutNanos),
                      call.run == null ? "still in the queue" : "stopped");
          stop(call, new DeadlineExceededException(model.name, message, null));
        });
  }

  @SuppressWarnings("ReferenceEquality") // A call is its identity.
  private void setAlarm(@Nullable Call call, long nanos) {
    if (call == alarmed) {
      return;
    }
    if (alarm != null) {
      alarm.cancel(false);
    }
    alarmed = null;
    Runnable wake = () -> dispatcher.locked(() -> dispatcher.wake(this));
    alarm = call == null ? null : dispatcher.threads.after(nanos, wake);
    alarmed = call;
  }
}
