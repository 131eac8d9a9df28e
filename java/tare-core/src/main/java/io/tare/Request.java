package io.tare;

import io.tare.internal.Cancellation;
import io.tare.internal.Claim;
import io.tare.internal.Limits;
import io.tare.internal.Native;
import io.tare.internal.Region;
import io.tare.internal.TensorMemory;
import io.tare.internal.VirtualThreads;
import io.tare.internal.Words;
import java.lang.ref.Reference;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a run is asked to do, with every name looked up. Runners, signatures and initializers each
 * make one, and {@link #send} is their one way into the native session.
 */
final class Request {
  private final Words feeds;
  private final List<TensorMemory> values;
  private final Words fetches;
  private final Words targets;

  long memoryLimit = Limits.NONE;

  /** Zero or less leaves it to the session. */
  long timeoutMillis;

  long cancellation = Cancellation.NONE;

  /** The endpoints to fetch and the ids of the targets are read each time that it is sent. */
  Request(int expectedFeeds, Words fetches, Words targets) {
    this.feeds = new Words(expectedFeeds);
    this.values = new ArrayList<>(expectedFeeds);
    this.fetches = fetches;
    this.targets = targets;
  }

  void feed(long endpoint, Tensor value) {
    values.add(TensorMemory.of(value));
    feeds.add(endpoint);
  }

  /**
   * Returns the fetched tensors. The caller keeps the session reachable.
   *
   * @param profile if there is one, its first element gets the run's profile
   */
  Tensor[] send(Claim session, long defaultTimeoutMillis, byte @Nullable [][] profile) {
    try {
      long handle = session.handle();
      Words words = encode();
      long timeout = timeoutMillis > 0 ? timeoutMillis : defaultTimeoutMillis;
      return TensorMemory.adoptAll(
          VirtualThreads.isCurrent()
              ? VirtualThreads.offload(() -> cross(handle, words, timeout, profile))
              : cross(handle, words, timeout, profile));
    } finally {
      Reference.reachabilityFence(values);
    }
  }

  private Words encode() {
    Words words = new Words(6 + 2 * feeds.size() + fetches.size() + targets.size());
    words.add(Region.currentHandle()).add(memoryLimit).add(feeds).add(values.size());
    for (int i = 0; i < values.size(); i++) {
      words.add(values.get(i).handle());
    }
    return words.add(fetches).add(targets);
  }

  private long[] cross(long session, Words words, long timeout, byte @Nullable [][] profile) {
    return Native.sessionRun(session, words.array(), words.size(), timeout, profile, cancellation);
  }
}
