package io.tare.model;

import io.tare.SavedModelBundle;
import io.tare.SessionFunction;
import io.tare.Signature;
import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** One loaded copy of a managed model. It is freed once it is retired and its last user ends. */
final class Version {
  final SavedModelBundle bundle;
  final OptionalLong number;
  final long fingerprint;

  /** What it holds between calls. */
  final long restingBytes;

  /** The signatures that write no state, so that a call can be repeated or batched. */
  final Set<String> repeatable;

  /** Those whose outputs turned out not to have a row for each row of the inputs. */
  final Set<String> unbatchable = ConcurrentHashMap.newKeySet();

  final Cuts cuts = new Cuts();

  private final Map<String, Signature> signatures = new LinkedHashMap<>();

  // Guarded by the dispatcher. Leases are held weakly, so that a forgotten one ends.
  private final List<WeakReference<SavedModelBundle>> leases = new ArrayList<>();
  private int users = 1;

  /** The model counts as the first user, until it retires the version. */
  Version(SavedModelBundle bundle, OptionalLong number, long fingerprint, Set<String> repeatable) {
    this.bundle = bundle;
    this.number = number;
    this.fingerprint = fingerprint;
    this.repeatable = repeatable;
    this.restingBytes = bundle.memory().totalBytes();
    bundle.signatures().forEach(signature -> signatures.put(signature.key(), signature));
  }

  /** A model's only signature answers to {@code serving_default}, whatever its key. */
  String resolve(String key) {
    boolean isOnly = signatures.size() == 1 && key.equals(Signature.DEFAULT_KEY);
    return isOnly ? signatures.keySet().iterator().next() : key;
  }

  @Nullable Signature signature(String key) {
    return signatures.get(resolve(key));
  }

  SessionFunction function(String key) {
    return bundle.function(resolve(key));
  }

  boolean isRepeatable(String key) {
    return repeatable.contains(resolve(key));
  }

  Set<String> keys() {
    return signatures.keySet();
  }

  /** With its runs in progress. */
  long liveBytes() {
    try {
      return bundle.memory().totalBytes();
    } catch (IllegalStateException freedMeanwhile) {
      return 0;
    }
  }

  void use() {
    users++;
  }

  /** Returns whether that was the last user, who closes the bundle after releasing the lock. */
  boolean endUse() {
    return --users == 0;
  }

  void noteLease(SavedModelBundle lease) {
    dropEndedLeases();
    leases.add(new WeakReference<>(lease));
  }

  boolean isLeased() {
    dropEndedLeases();
    return !leases.isEmpty();
  }

  boolean isIdle() {
    return users == 1 && !isLeased();
  }

  private void dropEndedLeases() {
    leases.removeIf(
        reference -> {
          SavedModelBundle lease = reference.get();
          return lease == null || lease.isClosed();
        });
  }
}
