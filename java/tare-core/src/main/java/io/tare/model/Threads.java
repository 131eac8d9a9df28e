package io.tare.model;

import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;

/**
 * A registry's threads. They are made when needed, and end when idle.
 *
 * <p>If the system gives no thread, a method throws {@link OutOfMemoryError} and the task is
 * dropped.
 */
final class Threads {
  private static final long IDLE_SECONDS = 2;
  private static final long JOIN_NANOS = SECONDS.toNanos(10);

  /** Finds {@code classpath:} locations as the registry's maker would. */
  private final @Nullable ClassLoader classLoader = Thread.currentThread().getContextClassLoader();

  /** Held weakly, so that those that have ended or could not start are forgotten. */
  private final Set<Thread> made = Collections.newSetFromMap(new WeakHashMap<>());

  private final ThreadLocal<Boolean> isLoading = ThreadLocal.withInitial(() -> false);

  /** Unbounded, because callers' callbacks may block these threads. Gates bound the runs. */
  private final ExecutorService workers =
      new ThreadPoolExecutor(
          0,
          Integer.MAX_VALUE,
          IDLE_SECONDS,
          SECONDS,
          new SynchronousQueue<>(),
          named("tare-call"));

  private final ScheduledThreadPoolExecutor timer = single("tare-timer");

  /** One load at a time, so that only one load's peak counts against the budget. */
  private final ScheduledThreadPoolExecutor loader = single("tare-loader");

  void work(Runnable task) {
    try {
      workers.execute(task);
    } catch (RejectedExecutionException closed) {
      // After a close, what is left to do is only to tell someone so.
      task.run();
    }
  }

  /** The task must not block. */
  Future<?> after(long nanos, Runnable task) {
    return started(timer).schedule(task, nanos, NANOSECONDS);
  }

  void load(Runnable task) {
    submitOrRun(started(loader), asLoader(task));
  }

  Future<?> loadEvery(long nanos, Runnable task) {
    return started(loader).scheduleWithFixedDelay(asLoader(task), nanos, nanos, NANOSECONDS);
  }

  boolean isLoader() {
    return isLoading.get();
  }

  /** Waits for the threads to end, but not for ever: a callback may be holding one. */
  void close() {
    List.of(loader, timer, workers).forEach(ExecutorService::shutdown);
    long end = System.nanoTime() + JOIN_NANOS;
    List<Thread> threads;
    synchronized (made) {
      threads = List.copyOf(made);
    }
    try {
      for (Thread thread : threads) {
        if (!thread.equals(Thread.currentThread())) {
          NANOSECONDS.timedJoin(thread, end - System.nanoTime());
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private Runnable asLoader(Runnable task) {
    return () -> {
      isLoading.set(true);
      try {
        task.run();
      } finally {
        isLoading.remove();
      }
    };
  }

  /** By itself it would queue a task first, and keep that although its thread failed to start. */
  private static ScheduledThreadPoolExecutor started(ScheduledThreadPoolExecutor executor) {
    executor.prestartCoreThread();
    return executor;
  }

  /** A close may reject, cancel or strand the task, which must still answer its caller. */
  static void submitOrRun(ScheduledThreadPoolExecutor executor, Runnable task) {
    boolean isDropped;
    try {
      Future<?> queued = executor.submit(task);
      isDropped =
          queued.isCancelled() || (executor.isShutdown() && executor.remove((Runnable) queued));
    } catch (RejectedExecutionException closed) {
      isDropped = true;
    }
    if (isDropped) {
      task.run();
    }
  }

  private ScheduledThreadPoolExecutor single(String name) {
    ScheduledThreadPoolExecutor executor = new ScheduledThreadPoolExecutor(1, named(name));
    executor.setKeepAliveTime(IDLE_SECONDS, SECONDS);
    executor.allowCoreThreadTimeOut(true);
    executor.setRemoveOnCancelPolicy(true);
    executor.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
    return executor;
  }

  private ThreadFactory named(String name) {
    return work -> {
      Thread thread = new Thread(null, work, name, 0, false);
      thread.setDaemon(true);
      thread.setContextClassLoader(classLoader);
      synchronized (made) {
        made.add(thread);
      }
      return thread;
    };
  }
}
