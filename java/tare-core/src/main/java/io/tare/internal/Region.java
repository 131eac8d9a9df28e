package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What a {@link io.tare.memory.TensorScope} is inside: a native account, and the claims to close.
 *
 * <p>It holds claims and not their owners, so a scope that stays open for long, or for ever by
 * mistake, keeps nothing alive that the program has dropped. A <em>meter</em> is a region that only
 * counts: the objects that are made in it belong to the scope around it.
 */
public final class Region implements AutoCloseable {
  /** The native accounts nest as deep, and are walked on the calling thread's stack. */
  private static final int DEEPEST = 1000;

  private static final int LEAST_SWEEP = 64;
  private static final ThreadLocal<@Nullable Region> CURRENT = new ThreadLocal<>();

  private final @Nullable Region parent;
  private final int depth;
  private final boolean isMeter;
  private final Claim claim;

  // Guarded by this.
  private List<Claim> members = new ArrayList<>();
  private int sweepAt = LEAST_SWEEP;

  /** Wrapped tasks that are running. Each keeps a closed region taking what the task makes. */
  private volatile int visitors;

  private volatile long finalPeak;

  private Region(@Nullable String name, long limit, boolean isMeter) {
    this(name, limit, isMeter, currentHandle());
  }

  private Region(@Nullable String name, long limit, boolean isMeter, long payer) {
    NativeLibrary.require();
    this.parent = current();
    this.depth = parent == null ? 0 : parent.depth + 1;
    if (depth >= DEEPEST) {
      throw new IllegalStateException(
          DEEPEST + " scopes are open inside each other on this thread; close each that you open");
    }
    this.isMeter = isMeter;
    byte[] bytes = name == null ? null : name.getBytes(UTF_8);
    long handle = Native.scopeCreate(payer, bytes, limit, isMeter);
    this.claim = Claim.open(this, Claim.Kind.SCOPE, handle, 0, name);
    CURRENT.set(this);
  }

  /** Opens a scope on this thread. A negative limit is none. */
  public static Region open(@Nullable String name, long limit) {
    String subject = name == null ? null : String.join(Wording.plain(name), "scope '", "'");
    return new Region(subject, limit, false);
  }

  /** Opens a scope whose account is inside that of a native scope, such as a run's. */
  static Region openUnder(long payer, String name) {
    return new Region(name, Limits.NONE, false, payer);
  }

  /** Puts this thread in a region, or in none, and returns the one that it was in. */
  static @Nullable Region swapCurrent(@Nullable Region region) {
    Region before = CURRENT.get();
    CURRENT.set(region);
    return before;
  }

  public static Region openMeter() {
    return new Region("a measured block", Limits.NONE, true);
  }

  /** Opens a meter with a limit, which no thread is in. Models loaded on a visit count in it. */
  public static Region openBudget(String name, long limit) {
    Region before = swapCurrent(null);
    try {
      return new Region(name, limit, true);
    } finally {
      swapCurrent(before);
    }
  }

  /** What tells the native library whom to charge on this thread. */
  public static long currentHandle() {
    return handleOf(current());
  }

  /** The innermost scope of this thread, if it has one. */
  public static @Nullable Region currentScope() {
    Region region = current();
    while (region != null && (region.isMeter || !region.isTaking())) {
      region = region.parent;
    }
    return region;
  }

  /** Makes a new object a member of this thread's scope, if it has one. */
  static void adopt(Claim claim) {
    join(CURRENT.get(), claim);
  }

  /** Spares a member of this scope, or of one inside it, when this scope closes. */
  public void keep(Claim member) {
    Region keeper = member.keeper;
    Region scope = member.scope;
    if (scope != null && scope.isWithin(this) && (keeper == null || keeper.depth > depth)) {
      member.keeper = this;
    }
  }

  /** Makes this the thread's region until {@link #leave}, which is given what this returns. */
  public @Nullable Region visit() {
    synchronized (this) {
      visitors = visitors + 1;
    }
    Region before = CURRENT.get();
    CURRENT.set(this);
    return before;
  }

  public void leave(@Nullable Region before) {
    closeThoseInside();
    CURRENT.set(before);
    boolean last;
    synchronized (this) {
      visitors = visitors - 1;
      last = visitors == 0;
    }
    if (last && claim.isClosed()) {
      dismissMembers();
    }
  }

  public void requireTaking() {
    if (!isTaking()) {
      throw new IllegalStateException("the scope has been closed");
    }
  }

  public long liveBytes() {
    return Native.figures(claim.handleOrZero())[0];
  }

  public long peakBytes() {
    return Math.max(Native.figures(claim.handleOrZero())[1], finalPeak);
  }

  public void detach() {
    if (closeThoseInside()) {
      CURRENT.set(parent);
    }
  }

  @Override
  public void close() {
    detach();
    end();
  }

  /**
   * Ends the regions that this thread opened inside this one. Returns whether it is in this one.
   */
  private boolean closeThoseInside() {
    Region inner = CURRENT.get();
    if (inner == null || !inner.isWithin(this)) {
      return false;
    }
    for (; inner != this; inner = Objects.requireNonNull(inner.parent)) {
      inner.end();
    }
    return true;
  }

  private void end() {
    if (claim.isClosed()) {
      return;
    }
    finalPeak = peakBytes();
    // An eager session that is kept stays under this account.
    Native.setLimit(claim.handleOrZero(), Limits.NONE);
    claim.closeFor(this);
    dismissMembers();
  }

  private void dismissMembers() {
    List<Claim> leaving;
    synchronized (this) {
      leaving = members;
      members = new ArrayList<>();
    }
    for (Claim member : leaving) {
      Region keeper = member.keeper;
      if (keeper == null) {
        member.closeWithScope();
      } else {
        passOn(member, keeper);
      }
    }
  }

  private void passOn(Claim member, Region keeper) {
    if (keeper == this || keeper.claim.isClosed()) {
      member.keeper = null;
      join(keeper.parent, member);
    } else {
      join(parent, member);
    }
    if (member.scope == null && member.kind == Claim.Kind.TENSOR) {
      Native.scopeLetOut(member.handleOrZero());
    }
  }

  private static void join(@Nullable Region innermost, Claim claim) {
    for (Region region = innermost; region != null; region = region.parent) {
      if (!region.isMeter && region.add(claim)) {
        return;
      }
    }
    if (claim.scope != null) {
      claim.scope = null;
    }
  }

  private synchronized boolean add(Claim member) {
    if (!isTaking()) {
      return false;
    }
    if (members.size() >= sweepAt) {
      members.removeIf(Claim::isClosed);
      sweepAt = Math.max(LEAST_SWEEP, 2 * members.size());
    }
    member.scope = this;
    return members.add(member);
  }

  private boolean isTaking() {
    return !claim.isClosed() || visitors > 0;
  }

  private boolean isWithin(Region outer) {
    Region region = this;
    while (region != null && region.depth > outer.depth) {
      region = region.parent;
    }
    return region == outer;
  }

  static @Nullable Region current() {
    Region region = CURRENT.get();
    while (region != null && !region.isTaking()) {
      region = region.parent;
    }
    return region;
  }

  private static long handleOf(@Nullable Region region) {
    return region == null ? 0 : region.claim.handleOrZero();
  }
}
