package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.util.List;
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
    MODEL("model", true),
    MODEL_GRAPH("graph", false),
    EAGER_SESSION("eager session", true),
    DEFAULT_EAGER_SESSION("eager session", false),
    SCOPE("scope", true),
    EAGER_VALUE("value's eager session", false),
    ATTRIBUTE("builder", false);

    final String noun;

    /** Whether the program must close it, so that collecting it is a leak. */
    final boolean mustBeClosed;

    Kind(String noun, boolean mustBeClosed) {
      this.noun = noun;
      this.mustBeClosed = mustBeClosed;
    }

    /** Whether it has an account, and so a size that changes. */
    boolean isOwner() {
      return this != TENSOR && this != EAGER_VALUE && this != ATTRIBUTE;
    }
  }

  private static final int CLOSED = Integer.MIN_VALUE;
  private static final int SPINS_BEFORE_YIELDING = 64;
  private static final VarHandle STATE;
  private static final VarHandle HELD;

  static {
    try {
      STATE = MethodHandles.lookup().findVarHandle(Claim.class, "state", int.class);
      HELD = MethodHandles.lookup().findVarHandle(Claim.class, "held", boolean.class);
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("Claim has no state", e);
    }
  }

  final Kind kind;

  /** For heap dumps: a tensor's size, or an owner's when it was last {@link #measure}d. */
  long nativeBytes;

  final @Nullable Roster dependents;
  final @Nullable Growth growth;

  /** The scope that will close it, and the outermost that was told not to. */
  volatile @Nullable Region scope;

  volatile @Nullable Region keeper;

  // Guarded by the roster.
  @Nullable Claim previous;
  @Nullable Claim next;

  private final long handle;
  private final Roster roster;

  /** A tensor's {@link ValueType}, or an owner's name. */
  private @Nullable Object detail;

  private @Nullable Site site;
  private volatile boolean leaked;

  /** The number of pins, and the CLOSED bit. */
  private volatile int state;

  private volatile boolean held;

  private Claim(Object owner, Kind kind, long handle, long bytes, Roster roster) {
    super(owner, Collector.QUEUE);
    this.kind = kind;
    this.handle = handle;
    this.nativeBytes = bytes;
    this.roster = roster;
    boolean isEager = kind == Kind.EAGER_SESSION || kind == Kind.DEFAULT_EAGER_SESSION;
    this.dependents = isEager ? new Roster() : null;
    this.growth = kind == Kind.GRAPH || kind == Kind.MODEL_GRAPH ? new Growth() : null;
  }

  /** Makes {@code owner} responsible for a new handle, or releases that and throws. */
  public static Claim open(Object owner, Kind kind, long handle, long bytes) {
    return open(owner, kind, handle, bytes, null);
  }

  static Claim open(Object owner, Kind kind, long handle, long bytes, @Nullable Object detail) {
    Claim claim;
    try {
      claim = new Claim(owner, kind, handle, bytes, Collector.rosterOfThisThread());
      claim.detail = detail;
      claim.site = kind.mustBeClosed ? Tracer.sample(kind, bytes) : null;
    } catch (Throwable e) {
      Native.release(handle);
      throw e;
    }
    return claim.announce(owner);
  }

  /** Opens the claim of a graph, a session or a model, which has the name of its account. */
  public static Claim openOwner(Object owner, Kind kind, long handle, @Nullable Site site) {
    Claim claim;
    try {
      claim = new Claim(owner, kind, handle, 0, Collector.rosterOfThisThread());
      claim.detail = Wording.plain(new String(Native.ownerName(handle), UTF_8));
      claim.site = site;
      claim.measure();
    } catch (Throwable e) {
      Native.release(handle);
      throw e;
    }
    return claim.announce(owner);
  }

  /** Names a new graph or session after the line that makes it, as refusals and reports will. */
  public static byte[] ownerName(Kind kind, @Nullable Site site) {
    List<String> words =
        site == null ? List.of("a", kind.noun) : List.of("the", kind.noun, "of", site.place());
    return String.join(" ", words).getBytes(UTF_8);
  }

  private Claim announce(Object owner) {
    try {
      enrol();
      Collector.keepWatch();
      if (kind == Kind.TENSOR || kind == Kind.EAGER_SESSION) {
        Region.adopt(this);
      } else if (kind == Kind.MODEL) {
        OpenModels.count(name(), 1);
      }
      if (kind.mustBeClosed) {
        Audit.opened(this);
      }
      return this;
    } finally {
      Reference.reachabilityFence(owner);
    }
  }

  /** The line that opened it, if that was traced. */
  public @Nullable Site site() {
    return site;
  }

  /** Such as {@code tensor float[2,3]}, {@code model 'ner'} or {@code an eager session}. */
  public String name() {
    if (detail instanceof ValueType type) {
      return "tensor " + type.describe();
    }
    return detail instanceof String name ? name : (dependents == null ? "a " : "an ") + kind.noun;
  }

  /** Returns what it holds now, or last held, and notes that for heap dumps. */
  public long measure() {
    if (kind.isOwner() && !isClosed()) {
      nativeBytes = Native.figures(handle)[0];
    }
    return nativeBytes;
  }

  /** Whether it was the collector that closed it, when the program should have. */
  public boolean hasLeaked() {
    return leaked;
  }

  /** Whether an open scope is going to close it. */
  public boolean isInScope() {
    return scope != null && keeper == null;
  }

  /** Called on a graph's claim before each run. Returns whether the graph has changed since. */
  public boolean noteRun() {
    return growth != null && growth.noteRun();
  }

  /** Called on a graph's claim after it got nodes. */
  public void noteNodes() {
    if (growth != null) {
      growth.noteNodes(this);
    }
  }

  /**
   * Opens a claim that is closed with this eager session's, or at once if that has happened. It
   * touches nothing that other sessions share.
   */
  public Claim openDependent(Object owner, long handle) {
    if (dependents == null) {
      throw new IllegalStateException("a " + kind.noun + " owns no values");
    }
    Claim claim;
    try {
      claim = new Claim(owner, Kind.EAGER_VALUE, handle, 0, dependents);
    } catch (Throwable e) {
      Native.release(handle);
      throw e;
    }
    claim.enrol();
    return claim;
  }

  /** Returns the handle, or throws if this is closed. */
  public long handle() {
    requireOpen();
    return handle;
  }

  /** For native calls that take a closed object as absent. */
  long handleOrZero() {
    return isClosed() ? 0 : handle;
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

  /** If the collector is already at it, this waits, so that a closed scope holds no memory. */
  synchronized void closeWithScope() {
    close();
    scope = null;
  }

  /** Returns whether it was this call that closed the claim. It never waits for a pin. */
  boolean close() {
    int before = markClosed();
    if (before < 0) {
      return false;
    }
    release(before > 0);
    return true;
  }

  /**
   * It leaves its roster last. So if an error, such as a stack overflow, cuts this short, the
   * collector does it again: releasing a handle twice does nothing.
   */
  private void release(boolean isPinned) {
    if (dependents != null) {
      Words handles = dependents.closeAll().add(handle);
      Native.releaseAll(handles.array(), handles.size());
      dependents.clear();
    } else if (!isPinned) {
      Native.release(handle);
    }
    if (roster.remove(this) && kind == Kind.MODEL) {
      OpenModels.count(name(), -1);
    }
  }

  /** Whether dropping it now would be a leak. */
  boolean isOwedAClose() {
    return kind.mustBeClosed && !isClosed() && scope == null;
  }

  /** Closes it because its owner has been collected, and returns whether that is a leak. */
  synchronized boolean reclaim() {
    if (isClosed()) {
      release(false);
      return false;
    }
    if (isOwedAClose()) {
      measure();
      leaked = true;
    }
    return close() && leaked;
  }

  /**
   * Closes for a roster that is closing, which releases the handles of unpinned claims together.
   */
  void closeInto(Words handles) {
    if ((markClosed() & ~CLOSED) == 0) {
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
      awaitHolder();
      Native.release(handle);
    }
  }

  /**
   * Like {@link #pin}, for the few nanoseconds that one element takes. It costs one atomic
   * operation and not two, because whoever frees the object waits for {@link #letGo}.
   */
  void hold() {
    while (!(boolean) HELD.compareAndSet(this, false, true)) {
      awaitHolder();
    }
    if (state < 0) {
      held = false;
      throw closed();
    }
  }

  void letGo() {
    HELD.setRelease(this, false);
  }

  @SuppressWarnings("ThreadPriorityCheck") // The holder may need this core to finish.
  private void awaitHolder() {
    for (long spins = 0; held; spins++) {
      if (spins < SPINS_BEFORE_YIELDING) {
        Thread.onSpinWait();
      } else {
        Thread.yield();
      }
    }
  }

  private int markClosed() {
    int before = (int) STATE.getAndBitwiseOr(this, CLOSED);
    awaitHolder();
    return before;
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
