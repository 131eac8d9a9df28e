package io.tare.model;

import io.tare.SavedModelBundle;
import io.tare.Signature;
import io.tare.internal.Caller;
import io.tare.model.ModelEvent.Kind;
import io.tare.model.ModelStatus.State;
import java.time.Duration;
import java.util.HashSet;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Which version of a model serves: loads one, swaps another in, and gives it up. */
final class Versions {
  final String name;
  final CallQueue queue;
  private final ModelOptions options;
  private final Dispatcher dispatcher;
  private final Budget budget;
  private final Listeners listeners;
  private final Admission admission;
  private final Search search;

  /** Reports name the line that registered the model as the one that loaded each version. */
  private final Caller owner = Caller.lasting();

  // Guarded by the dispatcher.
  private final Set<String> called = new HashSet<>();
  private Set<String> lastKeys = Set.of();
  private @Nullable Version current;
  private OptionalLong pinned;
  private @Nullable ModelLoadException lastFailure;
  private @Nullable Future<?> watch;
  private boolean isDemanded;
  private int awaitingLease;
  private boolean isClosed;

  /** A version that no longer serves, with what is left to do once the lock is released. */
  record Unloaded(Versions model, Version version, boolean wasLastUser) {
    long finish() {
      if (wasLastUser) {
        version.bundle.close();
      }
      model.tell(Kind.UNLOADED, version, Duration.ZERO);
      return Math.max(1, version.restingBytes);
    }
  }

  Versions(
      String name,
      ModelOptions options,
      Dispatcher dispatcher,
      Budget budget,
      Listeners listeners) {
    this.name = name;
    this.options = options;
    this.dispatcher = dispatcher;
    this.budget = budget;
    this.listeners = listeners;
    this.pinned = options.pinned;
    this.admission = new Admission(this, options, budget, dispatcher.threads);
    this.search = new Search(name, options.location, listeners, this::load);
    this.queue = new CallQueue(this, options, dispatcher, budget);
  }

  /** Makes the first load, or starts it, and then watches. */
  void start() {
    if (options.loading == ModelOptions.Loading.EAGER) {
      Optional<ModelLoadException> failure = onLoader(() -> update(Search.Reason.DEMAND));
      if (serving().isEmpty()) {
        throwIfAny(failure);
      }
    }
    dispatcher.locked(
        () -> {
          if (options.loading == ModelOptions.Loading.BACKGROUND) {
            demand();
          }
          if (options.watchNanos > 0 && !isClosed) {
            watch = dispatcher.threads.loadEvery(options.watchNanos, this::look);
          }
        });
  }

  void reload() {
    throwIfAny(onLoader(() -> update(Search.Reason.RELOAD)));
  }

  /** A pin that is refused is not set; one that is lifted stays lifted. */
  void pin(OptionalLong version) {
    throwIfAny(
        onLoader(
            () -> {
              Optional<ModelLoadException> failure =
                  search.run(Search.Reason.PIN, version, serving().orElse(null));
              if (failure.isEmpty() || version.isEmpty()) {
                dispatcher.locked(() -> pinned = version);
                settle(failure);
              }
              return failure;
            }));
  }

  SavedModelBundle lease() {
    dispatcher.locked(() -> awaitingLease++);
    Version version;
    try {
      Optional<ModelLoadException> failure =
          serving().isPresent() ? Optional.empty() : onLoader(this::loadIfAbsent);
      version =
          dispatcher.ask(
              () -> {
                if (current == null || queue.isClosing()) {
                  throw failure.map(this::refusalOfCalls).orElseGet(this::closed);
                }
                return use();
              });
    } finally {
      dispatcher.locked(() -> awaitingLease--);
    }
    try {
      SavedModelBundle lease = version.bundle.share();
      dispatcher.locked(() -> version.noteLease(lease));
      return lease;
    } finally {
      endUse(version);
    }
  }

  ModelStatus status() {
    Version version = serving().orElse(null);
    long bytes = version == null ? 0 : version.liveBytes();
    return dispatcher.ask(
        () ->
            new ModelStatus(
                name,
                state(),
                current == null ? OptionalLong.empty() : current.number,
                pinned,
                Objects.equals(version, current) ? bytes : restingBytes(),
                queue.runningCalls(),
                queue.waitingCalls(),
                Optional.ofNullable(lastFailure)));
  }

  void close() {
    Optional<Unloaded> unloaded =
        dispatcher.ask(
            () -> {
              isClosed = true;
              if (watch != null) {
                watch.cancel(false);
              }
              return unload();
            });
    unloaded.ifPresent(Unloaded::finish);
  }

  void endUse(Version version) {
    if (dispatcher.ask(version::endUse)) {
      version.bundle.close();
    }
  }

  boolean isOnDemand() {
    return options.loading == ModelOptions.Loading.ON_DEMAND;
  }

  ServingException closed() {
    return new ModelUnavailableException(name, queue.subject + " has been closed", null);
  }

  // The lock is held in this and the next six.
  @Nullable Version current() {
    return current;
  }

  /** Keeps the current version until {@link #endUse}. */
  Version use() {
    Version version = Objects.requireNonNull(current);
    version.use();
    budget.noteUse(this);
    return version;
  }

  void noteCalled(String signature) {
    called.add(signature);
  }

  long restingBytes() {
    return current == null ? 0 : current.restingBytes;
  }

  /** Calls that wait for a model that is unloaded have it loaded again. */
  boolean canUnload(boolean evenIfAwaited) {
    boolean isIdle = current != null && awaitingLease == 0 && current.isIdle();
    return isOnDemand() && isIdle && (evenIfAwaited || queue.waitingCalls() == 0);
  }

  Optional<Unloaded> unload() {
    Optional<Version> version = Optional.ofNullable(current);
    current = null;
    budget.forget(this);
    version.ifPresent(budget::noteRetired);
    dispatcher.wake(queue);
    return version.map(old -> new Unloaded(this, old, old.endUse()));
  }

  /** Starts a load for the calls that wait, unless one has been started. */
  void demand() {
    if (!isDemanded && !isClosed) {
      dispatcher.threads.load(this::meetDemand);
      isDemanded = true;
    }
  }

  private void meetDemand() {
    Optional<ModelLoadException> failure = loadIfAbsent();
    dispatcher.locked(
        () -> {
          isDemanded = false;
          if (current == null && failure.isPresent()) {
            queue.stopAll(() -> refusalOfCalls(failure.get()));
          }
          dispatcher.wake(queue);
        });
  }

  private Optional<ModelLoadException> loadIfAbsent() {
    return serving().isPresent() ? Optional.empty() : update(Search.Reason.DEMAND);
  }

  private void look() {
    if (serving().isPresent() || !isOnDemand()) {
      update(Search.Reason.WATCH);
    }
  }

  private Optional<ModelLoadException> update(Search.Reason reason) {
    if (dispatcher.ask(() -> isClosed)) {
      return Optional.empty();
    }
    return settle(search.run(reason, dispatcher.ask(() -> pinned), serving().orElse(null)));
  }

  private Optional<ModelLoadException> settle(Optional<ModelLoadException> failure) {
    dispatcher.locked(
        () -> {
          boolean isStillWithout = current == null && failure.isEmpty();
          lastFailure = isStillWithout ? lastFailure : failure.orElse(null);
        });
    return failure;
  }

  private void load(ModelLocation files, long fingerprint, boolean isPinned) {
    long start = System.nanoTime();
    Set<String> required = dispatcher.ask(() -> requiredSignatures(isPinned));
    Version version = owner.act(() -> admission.admit(files, fingerprint, required, isPinned));
    Optional<Version> replaced = dispatcher.ask(() -> install(version));
    replaced.ifPresent(this::endUse);
    if (!replaced.equals(Optional.of(version))) {
      Duration took = Duration.ofNanos(System.nanoTime() - start);
      tell(replaced.isPresent() ? Kind.SWAPPED : Kind.LOADED, version, took);
    }
  }

  /** Returns the version to retire, which is the new one if the model was closed meanwhile. */
  private Optional<Version> install(Version version) {
    if (isClosed) {
      return Optional.of(version);
    }
    Optional<Version> replaced = Optional.ofNullable(current);
    replaced.ifPresent(budget::noteRetired);
    current = version;
    lastKeys = Set.copyOf(version.keys());
    lastFailure = null;
    budget.noteUse(this);
    dispatcher.wake(queue);
    return replaced;
  }

  /**
   * An unloaded model's callers still need what it had. Whoever pins an old version knows that it
   * lacks what came later.
   */
  private Set<String> requiredSignatures(boolean isPinned) {
    Set<String> required = new HashSet<>(options.signatures);
    if (required.isEmpty() && !isPinned) {
      required.addAll(called);
      required.add(Signature.DEFAULT_KEY);
      required.retainAll(lastKeys);
    }
    return required;
  }

  private State state() {
    if (queue.isClosing()) {
      return State.CLOSED;
    } else if (current != null) {
      return State.READY;
    } else if (lastFailure != null && !(isOnDemand() && Search.isPassing(lastFailure))) {
      return State.FAILED;
    }
    return isDemanded || !isOnDemand() ? State.LOADING : State.UNLOADED;
  }

  private ServingException refusalOfCalls(ModelLoadException failure) {
    String message = String.valueOf(failure.getMessage());
    return Search.isPassing(failure)
        ? new OverloadedException(name, message, failure)
        : new ModelUnavailableException(name, message, failure);
  }

  private Optional<Version> serving() {
    return dispatcher.ask(() -> Optional.ofNullable(current));
  }

  private void tell(Kind kind, Version version, Duration took) {
    listeners.tell(
        new ModelEvent(name, kind, version.number, version.restingBytes, took, Optional.empty()));
  }

  private <T> T onLoader(Supplier<T> work) {
    if (dispatcher.threads.isLoader()) {
      throw new IllegalStateException("a listener or a warm-up can't wait for another load");
    }
    CompletableFuture<T> answer = new CompletableFuture<>();
    dispatcher.threads.load(
        () -> {
          try {
            if (dispatcher.ask(queue::isClosing)) {
              throw closed();
            }
            answer.complete(work.get());
          } catch (Throwable e) {
            answer.completeExceptionally(e);
          }
        });
    return Caller.await(answer);
  }

  private static void throwIfAny(Optional<ModelLoadException> failure) {
    if (failure.isPresent()) {
      ModelLoadException refusal = failure.get();
      throw new ModelLoadException(
          refusal.model(),
          refusal.version(),
          String.valueOf(refusal.getMessage()),
          refusal.getCause());
    }
  }
}
