package io.tare;

import java.util.concurrent.FutureTask;

/** Runs programs with their thread's stack nearly used up. */
@SuppressWarnings("InfiniteRecursion") // That is how the end of the stack is found.
final class StackEnd {
  private static final int STACK_BYTES = 320 << 10;

  /** About a kibibyte of interpreted frames. */
  private static final int FRAMES_BETWEEN_TRIES = 12;

  private StackEnd() {}

  /** Uses a stack up, and tries the program on the way back until it has room to work. */
  static void tryUntilItWorks(Runnable program) throws Exception {
    onSmallStack(() -> tryFromTheEnd(program, 0));
  }

  static void onSmallStack(Runnable work) throws Exception {
    FutureTask<Void> task = new FutureTask<>(work, null);
    Thread thread = new Thread(null, task, "small-stack", STACK_BYTES);
    thread.start();
    thread.join();
    task.get();
  }

  private static boolean tryFromTheEnd(Runnable program, int depth) {
    try {
      if (tryFromTheEnd(program, depth + 1)) {
        return true;
      }
    } catch (StackOverflowError theEnd) {
      return false;
    }
    if (depth % FRAMES_BETWEEN_TRIES != 0) {
      return false;
    }
    try {
      program.run();
      return true;
    } catch (StackOverflowError | RuntimeException e) {
      if (depth == 0) {
        throw e;
      }
      return false;
    }
  }
}
