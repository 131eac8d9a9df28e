package io.tare.model;

import io.tare.Result;
import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.internal.Cancellation;
import io.tare.internal.Shortage;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One run of a version, for one call or a batch, and what becomes of those calls afterwards. */
final class Run implements Runnable {
  private final CallQueue queue;
  private final Version version;
  private final Batch batch;
  private final Dispatcher dispatcher;
  private final Budget budget;
  private final Cancellation cancellation = new Cancellation();
  private final long modelTicket;
  private final long sharedTicket;

  // The running thread's.
  private List<Result> results = List.of();
  private @Nullable Throwable failure;
  private @Nullable Shortage shortage;
  private boolean hasMadeRoom;
  private final List<Call> again = new ArrayList<>();
  private final List<Call> ended = new ArrayList<>();

  /** The lock is held. */
  Run(CallQueue queue, Version version, Batch batch, Dispatcher dispatcher, Budget budget) {
    this.queue = queue;
    this.version = version;
    this.batch = batch;
    this.dispatcher = dispatcher;
    this.budget = budget;
    this.modelTicket = queue.gate.enter();
    this.sharedTicket = dispatcher.gate.enter();
    batch.calls.forEach(call -> call.join(this, version, batch.calls.size()));
  }

  List<Call> calls() {
    return batch.calls;
  }

  /** Returns whether all its calls have been stopped, and it with them. The lock is held. */
  boolean stopIfUnwanted() {
    boolean isUnwanted = calls().stream().allMatch(call -> call.stopReason != null);
    if (isUnwanted) {
      cancellation.cancel();
    }
    return isUnwanted;
  }

  /** Undoes a run that got no thread. The lock has been held since it was made. */
  void withdraw() {
    cancellation.close();
    queue.gate.leave();
    dispatcher.gate.leave();
    queue.model.endUse(version);
    calls().forEach(call -> call.run = null);
  }

  @Override
  public void run() {
    try (cancellation) {
      results = batch.execute(version, cancellation);
    } catch (Throwable e) {
      failure = e;
    }
    if (failure instanceof TFResourceExhaustedException refusal) {
      Shortage.of(refusal).ifPresent(this::makeRoom);
    }
    // A load that waits for the gate to empty expects a retired version to be gone by then.
    queue.model.endUse(version);
    dispatcher.locked(this::settle);
    answer();
  }

  private void makeRoom(Shortage lack) {
    boolean othersHoldIt = !lack.isOfModel() && !lack.isHopeless(version.restingBytes);
    hasMadeRoom = othersHoldIt && budget.unloadIdle(queue.model, lack.wanted());
    shortage = lack;
  }

  private void settle() {
    queue.gate.leave();
    dispatcher.gate.leave();
    boolean retries = failure != null && (calls().size() > 1 ? splitUp() : mayFitLater());
    if (failure == null) {
      queue.gate.noteSuccess();
      dispatcher.gate.noteSuccess();
      queue.model.noteCalled(version.resolve(calls().get(0).signature));
    }
    for (Call call : calls()) {
      call.run = null;
      if (retries && call.stopReason == null) {
        again.add(call);
      } else if (!call.hasEnded) {
        call.end();
        ended.add(call);
      }
    }
    queue.putBack(again);
    queue.remove(this);
    if (retries && calls().size() == 1) {
      queue.shed();
    }
  }

  /** Only running a failed batch's calls singly can tell whose fault it was. */
  private boolean splitUp() {
    calls().forEach(call -> call.runsSingly = true);
    return true;
  }

  /** Returns whether a call that was refused memory should wait for it, or else names the cause. */
  private boolean mayFitLater() {
    if (shortage == null || failure == null) {
      return false;
    }
    Call call = calls().get(0);
    Gate gate = shortage.isOfModel() ? queue.gate : dispatcher.gate;
    boolean wasAlone = gate.wasAlone(shortage.isOfModel() ? modelTicket : sharedTicket);
    boolean isHopeless =
        shortage.isHopeless(
            shortage.isOfProcess() ? budget.bytesThatStay(queue.model) : version.restingBytes);
    boolean mayFit = !isHopeless && (hasMadeRoom || !wasAlone);
    if (mayFit && !hasMadeRoom) {
      gate.narrow();
    }
    if (mayFit && version.isRepeatable(call.signature)) {
      if (!hasMadeRoom && ++call.refusals > 1) {
        call.needAlone(gate);
      }
      return true;
    }
    boolean isHeldElsewhere =
        shortage.isOfProcess() || (!shortage.isOfModel() && budget.hasGuestsBeside(queue.model));
    String why = failure.getMessage();
    if (!version.isRepeatable(call.signature)) {
      why += " The signature writes state, and may have written some.";
    }
    failure =
        mayFit || (!isHopeless && isHeldElsewhere)
            ? new OverloadedException(
                call.model, queue.subject + " is short of memory; try again later: " + why, failure)
            : new RequestTooLargeException(
                call.model, "the request is too large for " + queue.subject + ": " + why, failure);
    return false;
  }

  /** Frees all that nobody gets, before anybody hears. */
  private void answer() {
    List<Runnable> answers = new ArrayList<>();
    for (int at = 0; at < calls().size(); at++) {
      Call call = calls().get(at);
      if (again.contains(call)) {
        continue;
      }
      call.releaseInputs();
      Throwable reason = call.stopReason == null ? failure : call.stopReason;
      if (reason == null) {
        Result result = results.get(at);
        answers.add(() -> call.succeed(result));
      } else {
        if (failure == null) {
          results.get(at).close();
        }
        if (ended.contains(call)) {
          answers.add(() -> call.fail(reason));
        }
      }
    }
    // One caller's callback, if it blocks, must not hold up another's answer.
    for (int at = 0; at < answers.size(); at++) {
      if (ended.get(at).isAsync && at < answers.size() - 1) {
        dispatcher.answer(answers.get(at));
      } else {
        answers.get(at).run();
      }
    }
  }
}
