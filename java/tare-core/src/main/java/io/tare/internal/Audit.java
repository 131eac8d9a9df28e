package io.tare.internal;

import org.jspecify.annotations.Nullable;

/**
 * How {@code tare-junit} learns of each new object. While an audit is on, everything is traced.
 *
 * <p>A thread's subject is whatever the auditor blames its objects on. It passes to the threads
 * that it starts, and to the tasks that it wraps in a scope.
 */
public final class Audit {
  /** Is called on the thread that did the thing. */
  public interface Auditor {
    /** An object that the program must close was opened. */
    void opened(Claim claim);

    /** A graph got a node after a run. */
    void grew(Claim graph, @Nullable Site site);
  }

  private static final ThreadLocal<@Nullable Object> SUBJECT = new InheritableThreadLocal<>();
  private static volatile @Nullable Auditor auditor;

  private Audit() {}

  public static void setAuditor(@Nullable Auditor newAuditor) {
    auditor = newAuditor;
  }

  public static @Nullable Object subject() {
    return SUBJECT.get();
  }

  /** Returns the subject that the thread had. */
  public static @Nullable Object swapSubject(@Nullable Object subject) {
    Object before = SUBJECT.get();
    SUBJECT.set(subject);
    return before;
  }

  static boolean isOn() {
    return auditor != null;
  }

  static void opened(Claim claim) {
    Auditor current = auditor;
    if (current != null) {
      current.opened(claim);
    }
  }

  static void grew(Claim graph, @Nullable Site site) {
    Auditor current = auditor;
    if (current != null) {
      current.grew(graph, site);
    }
  }
}
