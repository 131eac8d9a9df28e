package io.tare.internal;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Open claims, in a linked list. The garbage collector reports only references that are reachable,
 * and this is what keeps them so.
 */
final class Roster {
  /** How often a thread that keeps adding claims helps to free collected ones. */
  private static final int HELP_INTERVAL = 1024;

  private @Nullable Claim first;
  private int size;
  private boolean closed;

  /** Returns false, and adds nothing, if the roster is closed. */
  boolean add(Claim claim) {
    boolean help;
    synchronized (this) {
      if (closed) {
        return false;
      }
      claim.next = first;
      if (first != null) {
        first.previous = claim;
      }
      first = claim;
      help = ++size % HELP_INTERVAL == 0;
    }
    if (help) {
      Collector.drain(2 * HELP_INTERVAL);
    }
    return true;
  }

  /** Returns whether it was this call that removed the claim. */
  @SuppressWarnings("ReferenceEquality") // A claim is its identity.
  synchronized boolean remove(Claim claim) {
    if (claim.previous == null && first != claim) {
      return false;
    }
    if (claim.previous == null) {
      first = claim.next;
    } else {
      claim.previous.next = claim.next;
    }
    if (claim.next != null) {
      claim.next.previous = claim.previous;
    }
    claim.previous = null;
    claim.next = null;
    size--;
    return true;
  }

  /** Closes the roster and its claims, and returns the handles that are to be released now. */
  synchronized Words closeAll() {
    closed = true;
    Words handles = new Words(size + 1);
    for (Claim claim = first; claim != null; claim = claim.next) {
      claim.closeInto(handles);
    }
    return handles;
  }

  synchronized void clear() {
    while (first != null) {
      remove(first);
    }
  }

  /** The action runs under the roster's lock. */
  synchronized void forEach(Consumer<Claim> action) {
    for (Claim claim = first; claim != null; claim = claim.next) {
      action.accept(claim);
    }
  }

  /** Measuring a graph may wait for an import, so it is done outside the lock. */
  void measureOwners() {
    List<Claim> owners = new ArrayList<>();
    forEach(
        claim -> {
          if (claim.kind.isOwner()) {
            owners.add(claim);
          }
        });
    owners.forEach(Claim::measure);
  }

  synchronized boolean isEmpty() {
    return first == null;
  }

  /** Adds the claims, here or dependent on one here, whose owners have been collected. */
  synchronized void findOrphans(List<Claim> orphans) {
    for (Claim claim = first; claim != null; claim = claim.next) {
      if (claim.refersTo(null)) {
        orphans.add(claim);
      } else if (claim.dependents != null) {
        claim.dependents.findOrphans(orphans);
      }
    }
  }
}
