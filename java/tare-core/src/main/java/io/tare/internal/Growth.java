package io.tare.internal;

import io.tare.memory.MemoryReport.GrowingGraph;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Notices a graph that gets new nodes between its runs, as one does when each request builds its
 * ops. Nodes are never removed, so that is a leak which no {@code close()} is missing from.
 */
public final class Growth {
  /** A line that has added nodes after this many runs will probably go on. */
  public static final int SPURTS_TO_REPORT = 5;

  private static final int SPURTS_TO_WARN = 1000;

  /** Counts by the line that added the first node after a run. */
  private final Map<Optional<String>, Long> spurts = new HashMap<>();

  private volatile boolean hasRun;

  /** Returns whether this is the first run since the graph changed. */
  public boolean noteRun() {
    if (hasRun) {
      return false;
    }
    hasRun = true;
    return true;
  }

  /** Called after nodes were added to the graph. */
  public void noteNodes(Claim graph) {
    if (!hasRun) {
      return;
    }
    hasRun = false;
    Site site = Tracer.always();
    Audit.grew(graph, site);
    if (count(site) == SPURTS_TO_WARN) {
      Log.warn(describe(graph.name(), site == null ? null : site.line(), SPURTS_TO_WARN));
    }
  }

  /** The finding and its cure, as one sentence each. */
  public static String describe(String graph, @Nullable String line, long spurts) {
    return "%s keeps growing: nodes were added after %s%s. A graph never frees a node, so build it"
            .formatted(graph, Wording.count(spurts, "run"), line == null ? "" : ", at " + line)
        + " once and feed placeholders, or use an EagerSession.";
  }

  synchronized List<GrowingGraph> findings(Claim graph) {
    return spurts.entrySet().stream()
        .filter(line -> line.getValue() >= SPURTS_TO_REPORT)
        .map(
            line -> new GrowingGraph(graph.name(), line.getKey(), line.getValue(), graph.measure()))
        .toList();
  }

  private synchronized long count(@Nullable Site site) {
    return spurts.merge(Optional.ofNullable(site).map(Site::line), 1L, Long::sum);
  }
}
