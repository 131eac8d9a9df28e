package io.tare.internal;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;

import io.tare.memory.MemoryReport.Group;
import io.tare.memory.Tracing;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Counts the objects that were never closed, by kind and creating line, and warns of each line: at
 * once, and then after a minute, two minutes, and so on up to an hour.
 */
public final class Leaks {
  private static final long FIRST_QUIET_NANOS = MINUTES.toNanos(1);
  private static final long LONGEST_QUIET_NANOS = HOURS.toNanos(1);

  /** The leaks of one kind from one line, or from lines that are unknown. */
  private static final class Tally {
    final Claim.Kind kind;
    final @Nullable Site site;
    long count;
    long bytes;
    long warnedCount;
    long warnedBytes;
    long recordedCount;
    long recordedBytes;
    long quietNanos = FIRST_QUIET_NANOS;
    long nextWarning = System.nanoTime();

    Tally(Claim.Kind kind, @Nullable Site site) {
      this.kind = kind;
      this.site = site;
    }

    boolean isDue() {
      return count > warnedCount && System.nanoTime() - nextWarning >= 0;
    }

    /** What has leaked since the last warning, which is about to be given. */
    String takeNews() {
      String news = Wording.amount(count - warnedCount, kind.noun, bytes - warnedBytes);
      warnedCount = count;
      warnedBytes = bytes;
      nextWarning = System.nanoTime() + quietNanos;
      quietNanos = Math.min(2 * quietNanos, LONGEST_QUIET_NANOS);
      return news;
    }

    Group toGroup(long groupCount, long groupBytes) {
      Optional<String> line = Optional.ofNullable(site).map(Site::line);
      return new Group(kind.noun, line, groupCount, groupBytes);
    }
  }

  private static final Map<Claim.Kind, Map<Optional<String>, Tally>> TALLIES =
      new EnumMap<>(Claim.Kind.class);

  private static volatile long total;

  private Leaks() {}

  public static long count() {
    return total;
  }

  /** Everything that has leaked so far, the most bytes first. */
  static synchronized List<Group> groups() {
    return TALLIES.values().stream()
        .flatMap(lines -> lines.values().stream())
        .map(tally -> tally.toGroup(tally.count, tally.bytes))
        .sorted(Comparator.comparingLong(Group::bytes).reversed())
        .toList();
  }

  /** Takes all the leaks of one garbage collection. */
  static synchronized void record(List<Claim> leaks) {
    Map<Claim.Kind, Boolean> isLineKnown = new EnumMap<>(Claim.Kind.class);
    for (Claim leak : leaks) {
      Site site = leak.site();
      Tally tally =
          TALLIES
              .computeIfAbsent(leak.kind, kind -> new HashMap<>())
              .computeIfAbsent(
                  Optional.ofNullable(site).map(Site::line), line -> new Tally(leak.kind, site));
      tally.count++;
      tally.bytes += leak.nativeBytes;
      isLineKnown.merge(leak.kind, site != null, Boolean::logicalOr);
    }
    isLineKnown.forEach((kind, known) -> Tracer.hunt(kind, !known));
    total = total + leaks.size();
  }

  /** Logs and records what is due. The caller holds no lock. */
  static void publish() {
    dueWarnings().forEach(Log::warn);
    unrecorded().forEach(Events::leak);
  }

  private static synchronized List<Group> unrecorded() {
    List<Group> groups = new ArrayList<>();
    for (Map<Optional<String>, Tally> lines : TALLIES.values()) {
      for (Tally tally : lines.values()) {
        if (tally.count > tally.recordedCount) {
          groups.add(
              tally.toGroup(tally.count - tally.recordedCount, tally.bytes - tally.recordedBytes));
          tally.recordedCount = tally.count;
          tally.recordedBytes = tally.bytes;
        }
      }
    }
    return groups;
  }

  private static synchronized List<String> dueWarnings() {
    List<String> warnings = new ArrayList<>();
    for (Map<Optional<String>, Tally> lines : TALLIES.values()) {
      Tally untraced = lines.get(Optional.<String>empty());
      boolean isLineWarnedOf = false;
      for (Tally tally : lines.values()) {
        if (tally.site != null && tally.isDue()) {
          String others =
              untraced != null && untraced.count > untraced.warnedCount
                  ? untraced.takeNews()
                  : null;
          warnings.add(warning(tally.takeNews(), tally.site, others));
        }
        isLineWarnedOf |= tally.site != null && System.nanoTime() - tally.nextWarning < 0;
      }
      if (untraced != null && untraced.isDue() && !isLineWarnedOf) {
        warnings.add(warningWithoutLine(untraced.takeNews(), untraced.kind));
      }
    }
    return warnings;
  }

  private static String warning(String leaked, Site site, @Nullable String untraced) {
    return "Tare freed %s dropped without close(), made at %s.%s Use try-with-resources or a"
            .formatted(
                leaked,
                site.line(),
                untraced == null
                    ? ""
                    : " It also freed " + untraced + " whose lines were not sampled.")
        + " TensorScope: until a garbage collection, such memory counts against tare.memory.limit."
        + site.callers("\t");
  }

  private static String warningWithoutLine(String leaked, Claim.Kind kind) {
    String next =
        Tracer.level() == Tracing.OFF
            ? "Set tare.memory.tracing=sampled to learn the line."
            : "Every new " + kind.noun + " is now traced, until the line is found.";
    return "Tare freed " + leaked + " dropped without close(). " + next;
  }
}
