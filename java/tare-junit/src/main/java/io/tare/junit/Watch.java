package io.tare.junit;

import io.tare.internal.Audit;
import org.jspecify.annotations.Nullable;

/** A class, a test or a block that answers for the objects that are made while it lasts. */
final class Watch {
  enum Span {
    CLASS,
    TEST,
    BLOCK,
    /** Answers for nothing. */
    EXEMPT
  }

  /**
   * A thread's tie to a watch. Threads inherit it, but only a test or a block answers for the
   * threads that it starts: a class's pool goes on to work for its tests.
   */
  private record Tie(Watch watch, Thread thread) {}

  /** The time for which a thread works for a watch. */
  interface Shift extends AutoCloseable {
    @Override
    void close();
  }

  final Span span;
  final @Nullable Watch parent;

  /** What its own threads did. */
  final Findings own = new Findings();

  /** What threads that work for no watch did meanwhile. */
  final Findings strays = new Findings();

  /** Whether something ran beside it that is neither around it nor inside it. */
  volatile boolean hadCompany;

  volatile boolean ended;

  Watch(Span span, @Nullable Watch parent) {
    this.span = span;
    this.parent = parent;
  }

  /** The watch that this thread works for, if any. */
  static @Nullable Watch current() {
    if (!(Audit.subject() instanceof Tie tie)) {
      return null;
    }
    Watch watch = tie.watch;
    while (watch != null && watch.ended) {
      watch = watch.parent;
    }
    boolean isInherited = !tie.thread.equals(Thread.currentThread());
    boolean staysOnItsThread =
        watch != null && (watch.span == Span.CLASS || watch.span == Span.EXEMPT);
    return isInherited && staysOnItsThread ? null : watch;
  }

  Shift enter() {
    Object before = Audit.swapSubject(new Tie(this, Thread.currentThread()));
    return () -> Audit.swapSubject(before);
  }

  boolean isWithin(Watch outer) {
    return equals(outer) || (parent != null && parent.isWithin(outer));
  }

  /** The nearest class around it, or itself. */
  @Nullable Watch enclosingClass() {
    return span == Span.CLASS ? this : parent == null ? null : parent.enclosingClass();
  }
}
