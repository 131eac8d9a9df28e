package io.tare.spring.actuator;

import io.tare.internal.Refusals;
import io.tare.model.CallEvent;
import io.tare.model.ModelEvent;
import io.tare.model.ModelListener;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The latest refusals of memory, of calls and of versions. Those that differ only in their figures
 * share an entry, so that a flood of one kind doesn't push out the others.
 */
final class RefusalLog implements ModelListener, AutoCloseable {
  static final int MOST_ENTRIES = 20;

  private static final int LONGEST_MESSAGE = 2000;
  private static final Pattern FIGURE = Pattern.compile("[0-9][0-9.,]*( [KMGTPE]?i?B)?");

  /** The time and the message are those of the latest of the {@code count}. */
  record Refusal(String time, String reason, @Nullable String model, String message, long count) {}

  private record Key(String reason, @Nullable String model, String wording) {
    static Key of(String reason, @Nullable String model, String message) {
      // After the semicolon come the holders of the moment.
      int end = message.indexOf(';');
      String start = end < 0 ? message : message.substring(0, end);
      return new Key(reason, model, FIGURE.matcher(shorten(start)).replaceAll(""));
    }
  }

  private final Consumer<String> ledgerListener = this::onMemoryRefused;

  /** Guarded by this. The latest last. */
  private final Map<Key, Refusal> entries = new LinkedHashMap<>();

  RefusalLog() {
    Refusals.addListener(ledgerListener);
  }

  @Override
  public void onEvent(ModelEvent event) {
    event.failure().ifPresent(failure -> add("version", event.model(), failure));
  }

  @Override
  public Consumer<CallEvent> onCall(String model, String signature) {
    return call -> {
      String reason =
          switch (call.outcome()) {
            case OVERLOADED -> "overloaded";
            case TOO_LARGE -> "too-large";
            case DEADLINE_EXCEEDED -> "deadline-exceeded";
            case UNAVAILABLE -> "unavailable";
            case OK, CANCELLED, FAILED -> null;
          };
      if (reason != null) {
        call.failure().ifPresent(failure -> add(reason, model, failure));
      }
    };
  }

  /** The latest first. */
  synchronized List<Refusal> recent() {
    List<Refusal> recent = new ArrayList<>(entries.values());
    Collections.reverse(recent);
    return recent;
  }

  @Override
  public void close() {
    Refusals.removeListener(ledgerListener);
  }

  private void onMemoryRefused(String message) {
    add("memory", null, message);
  }

  /** If the ledger's refusal was the cause, this one takes its place. */
  private void add(String reason, String model, Throwable failure) {
    if (failure.getCause() != null) {
      retract(Key.of("memory", null, String.valueOf(failure.getCause().getMessage())));
    }
    add(reason, model, String.valueOf(failure.getMessage()));
  }

  private void add(String reason, @Nullable String model, String message) {
    Key key = Key.of(reason, model, message);
    String time = Instant.now().truncatedTo(ChronoUnit.MILLIS).toString();
    synchronized (this) {
      Refusal before = entries.remove(key);
      long count = before == null ? 1 : before.count + 1;
      entries.put(key, new Refusal(time, reason, model, shorten(message), count));
      if (entries.size() > MOST_ENTRIES) {
        entries.remove(entries.keySet().iterator().next());
      }
    }
  }

  private synchronized void retract(Key key) {
    Refusal old = entries.get(key);
    if (old != null && old.count > 1) {
      entries.put(key, new Refusal(old.time, old.reason, old.model, old.message, old.count - 1));
    } else {
      entries.remove(key);
    }
  }

  private static String shorten(String text) {
    if (text.length() <= LONGEST_MESSAGE) {
      return text;
    }
    // Half of a surrogate pair is no text, and can't be written as UTF-8.
    boolean splitsPair = Character.isLowSurrogate(text.charAt(LONGEST_MESSAGE));
    return text.substring(0, LONGEST_MESSAGE - (splitsPair ? 1 : 0)) + "…";
  }
}
