package io.tare.junit;

import io.tare.internal.Wording;
import io.tare.memory.NativeMemory;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.DynamicTestInvocationContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.extension.ExtensionContext.Namespace;
import org.junit.jupiter.api.extension.ExtensionContext.Store;
import org.junit.jupiter.api.extension.InvocationInterceptor;
import org.junit.jupiter.api.extension.ReflectiveInvocationContext;

/**
 * Fails a test that leaves a tensor, a result, a session, a graph, a model or a scope open, or that
 * keeps adding nodes to a graph that outlives it. The failure lists each object with its line.
 *
 * <p>Register it with {@link DetectLeaks}, or for every test by setting {@code
 * junit.jupiter.extensions.autodetection.enabled=true}.
 *
 * <ul>
 *   <li>A test answers for its own thread from {@code @BeforeEach} to {@code @AfterEach}, for the
 *       threads that it starts, and for the tasks that it {@linkplain #wrap(Runnable) wraps}.
 *   <li>A class answers for what its fields and {@code @BeforeAll} methods make, and is checked
 *       after {@code @AfterAll}.
 *   <li>What any other thread makes is blamed on a test if that ran alone, and else on its class.
 * </ul>
 */
public final class LeakDetector
    implements BeforeAllCallback,
        AfterAllCallback,
        BeforeEachCallback,
        AfterEachCallback,
        InvocationInterceptor {
  /**
   * If this JUnit configuration parameter is true, a test that ran alone also fails if the
   * process's live bytes have risen. That suits tests without fixtures, whose plans would count.
   */
  public static final String CHECK_LEDGER = "tare.junit.ledger";

  private static final Namespace NAMESPACE = Namespace.create(LeakDetector.class);

  /** Makes a fixture that a test needs first, but that must be closed only when its class ends. */
  public static <T extends @Nullable Object> T forClass(Supplier<T> fixture) {
    Watch current = Watch.current();
    Watch owner = current == null ? null : current.enclosingClass();
    return owner == null ? unwatched(fixture) : during(owner, fixture);
  }

  /** Makes a fixture that need never be closed, such as a model that all classes share. */
  public static <T extends @Nullable Object> T unwatched(Supplier<T> fixture) {
    return during(new Watch(Watch.Span.EXEMPT, null), fixture);
  }

  /** Returns a task whose objects the calling test answers for, whichever thread runs it. */
  public static Runnable wrap(Runnable task) {
    Watch watch = Watch.current();
    if (watch == null) {
      return task;
    }
    return () -> {
      try (Watch.Shift shift = watch.enter()) {
        task.run();
      }
    };
  }

  /** Like {@link #wrap(Runnable)}. */
  public static <T extends @Nullable Object> Callable<T> wrap(Callable<T> task) {
    Watch watch = Watch.current();
    if (watch == null) {
      return task;
    }
    return () -> {
      try (Watch.Shift shift = watch.enter()) {
        return task.call();
      }
    };
  }

  @Override
  public void beforeAll(ExtensionContext context) throws ClassNotFoundException {
    Class<?> type = context.getRequiredTestClass();
    begin(context, Watch.Span.CLASS);
    // Static fields would otherwise be made on whichever thread first needs the class.
    Class.forName(type.getName(), true, type.getClassLoader());
  }

  @Override
  public void afterAll(ExtensionContext context) {
    finish(context);
  }

  @Override
  public void beforeEach(ExtensionContext context) {
    begin(context, Watch.Span.TEST);
  }

  @Override
  public void afterEach(ExtensionContext context) {
    finish(context);
  }

  /** An instance that lives for its class is made before {@link #beforeAll}. */
  @Override
  public <T> T interceptTestClassConstructor(
      Invocation<T> invocation,
      ReflectiveInvocationContext<Constructor<T>> constructor,
      ExtensionContext context)
      throws Throwable {
    try (Watch.Shift shift = classWatch(context).enter()) {
      return invocation.proceed();
    }
  }

  @Override
  public void interceptDynamicTest(
      Invocation<Void> invocation, DynamicTestInvocationContext test, ExtensionContext context)
      throws Throwable {
    try (Watch.Shift shift = Objects.requireNonNull(nearestWatch(context)).enter()) {
      invocation.proceed();
    }
  }

  private static <T extends @Nullable Object> T during(Watch watch, Supplier<T> work) {
    try (Watch.Shift shift = watch.enter()) {
      return work.get();
    }
  }

  /** The watch of the context's class, which begins when it is first needed. */
  private static Watch classWatch(ExtensionContext context) {
    if (context.getTestMethod().isPresent()) {
      return classWatch(context.getParent().orElseThrow());
    }
    return check(context, Watch.Span.CLASS).watch;
  }

  private static void begin(ExtensionContext context, Watch.Span span) {
    Check check = check(context, span);
    check.shift = check.watch.enter();
  }

  private static Check check(ExtensionContext context, Watch.Span span) {
    Store store = context.getStore(NAMESPACE);
    synchronized (Watches.ALL) {
      Check check = store.get(context.getUniqueId(), Check.class);
      if (check == null) {
        boolean checksLedger =
            span == Watch.Span.TEST
                && Boolean.parseBoolean(context.getConfigurationParameter(CHECK_LEDGER).orElse(""));
        String culprit = (span == Watch.Span.CLASS ? "class " : "") + context.getDisplayName();
        check = new Check(Watches.ALL.begin(span, nearestWatch(context)), culprit, checksLedger);
        store.put(context.getUniqueId(), check);
        store.put(Watch.class, check.watch);
      }
      return check;
    }
  }

  private static @Nullable Watch nearestWatch(ExtensionContext context) {
    return context.getStore(NAMESPACE).get(Watch.class, Watch.class);
  }

  /** JUnit closes {@code @AutoClose} fields after this callback, and the store after those. */
  private static void finish(ExtensionContext context) {
    Check check = context.getStore(NAMESPACE).get(context.getUniqueId(), Check.class);
    if (check != null) {
      check.leaveThread();
      if (!hasAutoCloseField(context.getRequiredTestClass())) {
        check.close();
      }
    }
  }

  private static boolean hasAutoCloseField(@Nullable Class<?> type) {
    if (type == null) {
      return false;
    }
    return Arrays.stream(type.getDeclaredFields())
            .map(Field::getAnnotations)
            .flatMap(Arrays::stream)
            .anyMatch(mark -> mark.annotationType().getSimpleName().equals("AutoClose"))
        || hasAutoCloseField(type.getSuperclass());
  }

  /** Closing it gives the verdict, once. */
  @SuppressWarnings("deprecation") // Before JUnit 5.13, a store closes only a CloseableResource.
  private static final class Check implements AutoCloseable, Store.CloseableResource {
    final Watch watch;
    private final String culprit;
    private final long allowedBytes;
    Watch.@Nullable Shift shift;

    Check(Watch watch, String culprit, boolean checksLedger) {
      this.watch = watch;
      this.culprit = culprit;
      this.allowedBytes = checksLedger ? NativeMemory.stats().liveBytes() : Long.MAX_VALUE;
    }

    void leaveThread() {
      if (shift != null) {
        shift.close();
        shift = null;
      }
    }

    @Override
    public void close() {
      if (watch.ended) {
        return;
      }
      Watches.ALL.end(watch).requireClean(culprit);
      if (allowedBytes < Long.MAX_VALUE && !watch.hadCompany) {
        long rise = NativeMemory.stats().liveBytes() - allowedBytes;
        if (rise > 0) {
          throw new AssertionError(
              "%s closed all that it opened, but the live bytes rose by %s.\n%s"
                  .formatted(culprit, Wording.size(rise), NativeMemory.report()));
        }
      }
    }
  }
}
