package io.tare.internal;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.MemoryReport.Group;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** Counts refusals, and adds to the process's what only Java knows: the lines that hold tensors. */
public final class Refusals {
  private static final int LINES_NAMED = 3;

  /** A stream of refusals spends at most one part in this many on looking for holders. */
  private static final int REST_FACTOR = 20;

  private static final int FEW_OBJECTS = 2000;
  private static final LongAdder COUNT = new LongAdder();
  private static final List<Consumer<String>> LISTENERS = new CopyOnWriteArrayList<>();

  // Guarded by the class.
  private static String holders = "";
  private static long nextLook = System.nanoTime();

  private Refusals() {}

  public static long count() {
    return COUNT.sum();
  }

  /** The listener gets each refusal's message, on the refused thread. It must not throw. */
  public static void addListener(Consumer<String> listener) {
    LISTENERS.add(listener);
  }

  public static void removeListener(Consumer<String> listener) {
    LISTENERS.remove(listener);
  }

  /**
   * Whether waiting can't help: the one allocation is over the whole limit, or the limit is a
   * scope's or a run's, which other callers don't share.
   */
  public static boolean isFinal(TFResourceExhaustedException refusal) {
    return Shortage.of(refusal).filter(lack -> lack.isHopeless(0)).isPresent();
  }

  static TFResourceExhaustedException explain(String refusal) {
    String message = refusal.contains(Settings.LIMIT) ? refusal + holders() : refusal;
    TFResourceExhaustedException exception = new TFResourceExhaustedException(message);
    if (Shortage.of(exception).isPresent()) {
      COUNT.increment();
      Events.refusal(message);
      LISTENERS.forEach(listener -> listener.accept(message));
    }
    return exception;
  }

  private static synchronized String holders() {
    long start = System.nanoTime();
    if (start - nextLook >= 0) {
      List<Claim> open = Collector.openClaims();
      holders = describe(Census.groups(open));
      long took = System.nanoTime() - start;
      nextLook = open.size() < FEW_OBJECTS ? start : start + REST_FACTOR * took;
    }
    return holders;
  }

  private static String describe(List<Group> open) {
    long worthNaming = Native.heldBytes() / 10;
    String lines =
        open.stream()
            .filter(group -> group.bytes() > worthNaming && group.kind().equals("tensor"))
            .limit(LINES_NAMED)
            .map(Group::toString)
            .collect(Collectors.joining("; "));
    String text = lines.isEmpty() ? "" : " Still open: " + lines + ".";
    if (Collector.isIgnored()) {
      text +=
          " This JVM ignores System.gc() (-XX:+DisableExplicitGC), so Tare can't free what was"
              + " dropped without close(). Close it, or use -XX:+ExplicitGCInvokesConcurrent"
              + " instead.";
    }
    return text;
  }
}
