package io.tare.internal;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/**
 * A Java object's hold on a native one. Every native object is opened and closed here.
 *
 * <p>The handle is released once the claim is closed and no pin is left. A claim is closed by its
 * owner, with the claim that it depends on, or by the {@link Collector} when the owner has become
 * unreachable. So whoever uses a handle or a pin keeps the owner reachable until it has finished.
 */
public final class Claim extends PhantomReference<Object> {
  /** What is held. */
  public enum Kind {
    TENSOR("tensor", true),
    GRAPH("graph", true),
    SESSION("session", true),
    EAGER_SESSION("eager session", true),
    EAGER_VALUE("value's eager session", false),
    ATTRIBUTE("builder", false);

    final String noun;

    /** Whether the program must close it, so that collecting it is a leak. */
    final boolean mustBeClosed;

    Kind(String noun, boolean mustBeClosed) {
      this.noun = noun;
      this.mustBeClosed = mustBeClosed;
    }
  }

  private static final int CLOSED = Integer.MIN_VALUE;
  private static final VarHandle STATE;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Claim.class, "state", int.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Claim has no state", e);
    }
  }

  final Kind kind;

  /** The native size if it is fixed, or else 0. Heap dumps show it. */
  final long bytes;

  final @Nullable Roster dependents;

  // Guarded by the roster.
  @Nullable Claim previous;
  @Nullable Claim next;

  private final long handle;
  private final Roster roster;

  /** The number of pins, and the CLOSED bit. */
  private volatile int state;

  private Claim(Object owner, Kind kind, long handle, long bytes, Roster roster) {
    super(owner, Collector.QUEUE);
    this.kind = kind;
    this.handle = handle;
    this.bytes = bytes;
    this.roster = roster;
    this.dependents = kind == Kind.EAGER_SESSION ? new Roster() : null;
  }

  /** Makes {@code owner} responsible for a new handle. */
  public static Claim open(Object owner, Kind kind, long handle, long bytes) {
    Claim claim = new Claim(owner, kind, handle, bytes, Collector.rosterOfThisThread());
    claim.enrol();
    Collector.keepWatch();
    return claim;
  }

  /**
   * Opens a claim that is closed with this eager session's, or at once if that has happened. It
   * touches nothing that other sessions share.
   */
  public Claim openDependent(Object owner, long handle) {
    if (dependents == null) {
      throw new IllegalStateException("a " + kind.noun + " owns no values");
    }
    Claim claim = new Claim(owner, Kind.EAGER_VALUE, handle, 0, dependents);
    claim.enrol();
    return claim;
  }

  /** Returns the handle, or throws if this is closed. */
  public long handle() {
    requireOpen();
    return handle;
  }

  public boolean isClosed() {
    return state < 0;
  }

  public void requireOpen() {
    if (isClosed()) {
      throw closed();
    }
  }

  /** Closes at the owner's request, during which it can't be collected and taken for a leak. */
  public void closeFor(Object owner) {
    try {
      close();
    } finally {
      Reference.reachabilityFence(owner);
    }
  }

  /** Returns whether it was this call that closed the claim. It never waits for a pin. */
  boolean close() {
    int before = markClosed();
    if (before < 0) {
      return false;
    }
    roster.remove(this);
    if (dependents != null) {
      Words handles = dependents.closeAll().add(handle);
      Native.releaseAll(handles.array(), handles.size());
    } else if (before == 0) {
      Native.release(handle);
    }
    return true;
  }

  /**
   * Closes for a roster that is closing, which releases the handles of unpinned claims together.
   */
  void closeInto(Words handles) {
    if (markClosed() == 0) {
      handles.add(handle);
    }
  }

  /** Keeps the native object alive until {@link #unpin}, or throws if this is closed. */
  void pin() {
    if ((int) STATE.getAndAdd(this, 1) < 0) {
      unpin();
      throw closed();
    }
  }

  /** A refused pin may release the handle a second time, which does nothing. */
  void unpin() {
    if ((int) STATE.getAndAdd(this, -1) == CLOSED + 1) {
      Native.release(handle);
    }
  }

  private int markClosed() {
    return (int) STATE.getAndBitwiseOr(this, CLOSED);
  }

  private void enrol() {
    if (!roster.add(this)) {
      close();
    }
  }

  private IllegalStateException closed() {
    return new IllegalStateException("the " + kind.noun + " has been closed");
  }
}
