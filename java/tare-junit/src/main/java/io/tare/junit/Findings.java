package io.tare.junit;

import io.tare.internal.Claim;
import io.tare.internal.Growth;
import io.tare.internal.Site;
import io.tare.internal.Wording;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The objects that were opened and the graphs that grew, and the words for what is wrong. */
final class Findings {
  private static final int LEAST_SWEEP = 1024;
  private static final int MOST_LINES = 50;

  private record Spurt(Claim graph, Optional<String> line) {}

  private record Origin(String object, Optional<String> line, boolean collected) {}

  private final Set<Claim> claims = new LinkedHashSet<>();
  private final Map<Spurt, Long> spurts = new LinkedHashMap<>();
  private int sweepAt = LEAST_SWEEP;

  synchronized void opened(Claim claim) {
    if (claims.size() >= sweepAt) {
      claims.removeIf(old -> old.isClosed() && !old.hasLeaked());
      sweepAt = Math.max(LEAST_SWEEP, 2 * claims.size());
    }
    claims.add(claim);
  }

  synchronized void grew(Claim graph, @Nullable Site site) {
    spurts.merge(new Spurt(graph, Optional.ofNullable(site).map(Site::line)), 1L, Long::sum);
  }

  synchronized void forgetGrowth() {
    spurts.clear();
  }

  /** Only {@link Watches} calls this and {@link #take}, under its lock. */
  synchronized void forget(Findings others) {
    claims.removeAll(others.claims);
    spurts.keySet().removeAll(others.spurts.keySet());
  }

  synchronized void take(Findings others) {
    claims.addAll(others.claims);
    others.spurts.forEach((spurt, times) -> spurts.merge(spurt, times, Long::sum));
  }

  /** What nobody has closed, and no scope is going to. */
  synchronized List<Claim> unclosed() {
    return claims.stream()
        .filter(claim -> claim.hasLeaked() || !(claim.isClosed() || claim.isInScope()))
        .toList();
  }

  /** A sentence for each graph that is still open and has kept growing. */
  synchronized List<String> growingGraphs() {
    List<String> sentences = new ArrayList<>();
    spurts.forEach(
        (spurt, times) -> {
          if (times >= Growth.SPURTS_TO_REPORT && !spurt.graph.isClosed()) {
            sentences.add(Growth.describe(spurt.graph.name(), spurt.line.orElse(null), times));
          }
        });
    return sentences;
  }

  /** Throws if anything is wrong. {@code culprit} is the subject of the message. */
  void requireClean(String culprit) {
    List<String> faults = new ArrayList<>();
    List<Claim> unclosed = unclosed();
    if (!unclosed.isEmpty()) {
      String amount = Wording.amount(unclosed.size(), "object", bytes(unclosed));
      faults.add(culprit + " left " + amount + " unclosed:" + list(unclosed));
    }
    growingGraphs().forEach(growth -> faults.add("During " + culprit + ", " + growth));
    if (!faults.isEmpty()) {
      throw new AssertionError(String.join("\n", faults));
    }
  }

  static long bytes(List<Claim> claims) {
    return claims.stream().mapToLong(Claim::measure).sum();
  }

  /** A row for each object with its line, after a line break. Equal ones share a row. */
  static String list(List<Claim> claims) {
    Map<Origin, List<Claim>> rows = new LinkedHashMap<>();
    for (Claim claim : claims) {
      Optional<String> line = Optional.ofNullable(claim.site()).map(Site::line);
      Origin origin = new Origin(claim.name(), line, claim.hasLeaked());
      rows.computeIfAbsent(origin, key -> new ArrayList<>()).add(claim);
    }
    StringBuilder text = new StringBuilder();
    rows.entrySet().stream()
        .limit(MOST_LINES)
        .forEach(row -> text.append("\n  ").append(describe(row.getKey(), row.getValue())));
    if (rows.size() > MOST_LINES) {
      text.append("\n  and ").append(rows.size() - MOST_LINES).append(" more");
    }
    return text.toString();
  }

  private static String describe(Origin origin, List<Claim> claims) {
    Site site = claims.get(0).site();
    return (claims.size() == 1 ? "" : claims.size() + " x ")
        + origin.object
        + " ("
        + Wording.size(bytes(claims))
        + (origin.collected ? ", since garbage-collected)" : ")")
        + (site == null ? "" : " made at " + site.line() + site.callers("      "));
  }
}
