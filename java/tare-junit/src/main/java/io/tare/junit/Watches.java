package io.tare.junit;

import io.tare.internal.Audit;
import io.tare.internal.Claim;
import io.tare.internal.Site;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The watches that have not ended, and who is blamed for what.
 *
 * <p>A stray is noted by every watch. A test that ran alone takes its strays; the others fall to
 * the last of the classes that were running when they were made.
 */
final class Watches implements Audit.Auditor {
  static final Watches ALL = new Watches();

  private final List<Watch> open = new ArrayList<>();

  private Watches() {}

  synchronized Watch begin(Watch.Span span, @Nullable Watch parent) {
    Watch watch = new Watch(span, parent);
    for (Watch other : open) {
      if (!watch.isWithin(other)) {
        other.hadCompany = true;
        watch.hadCompany = true;
      }
    }
    open.add(watch);
    Audit.setAuditor(this);
    return watch;
  }

  /** Ends the watch, and returns what it is to blame for. */
  synchronized Findings end(Watch watch) {
    watch.ended = true;
    open.remove(watch);
    if (open.isEmpty()) {
      Audit.setAuditor(null);
    }
    boolean takesStrays =
        watch.span == Watch.Span.CLASS || (watch.span == Watch.Span.TEST && !watch.hadCompany);
    if (takesStrays) {
      for (Watch other : open) {
        if (watch.isWithin(other)) {
          other.strays.forget(watch.strays);
        }
      }
      for (Watch other : open) {
        if (other.span == Watch.Span.CLASS) {
          watch.strays.forget(other.strays);
        }
      }
      watch.own.take(watch.strays);
    }
    return watch.own;
  }

  @Override
  public void opened(Claim claim) {
    note(findings -> findings.opened(claim));
  }

  @Override
  public void grew(Claim graph, @Nullable Site site) {
    note(findings -> findings.grew(graph, site));
  }

  private void note(Consumer<Findings> event) {
    Watch watch = Watch.current();
    if (watch != null) {
      event.accept(watch.own);
      return;
    }
    synchronized (this) {
      open.forEach(each -> event.accept(each.strays));
    }
  }
}
