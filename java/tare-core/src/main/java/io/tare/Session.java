package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.internal.Cancellation;
import io.tare.internal.Claim;
import io.tare.internal.FileNames;
import io.tare.internal.Limits;
import io.tare.internal.Native;
import io.tare.internal.Profiles;
import io.tare.internal.Region;
import io.tare.internal.Site;
import io.tare.internal.Tracer;
import io.tare.internal.Words;
import io.tare.op.Op;
import io.tare.proto.ConfigProto;
import io.tare.proto.RunMetadata;
import io.tare.proto.RunOptions;
import java.lang.ref.Reference;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;

/**
 * Runs a {@link Graph}, and holds its variables and tables.
 *
 * <p>Any number of threads may run one session at once. A virtual thread waits while a platform
 * thread does its run, so that its carrier stays free.
 *
 * <pre>{@code
 * try (Result result = session.runner().feed("x", x).fetch("y").run()) {
 *   TFloat32 y = (TFloat32) result.get(0);
 * }
 * }</pre>
 */
public final class Session implements AutoCloseable {
  private final Graph graph;
  private final Claim claim;
  private final long defaultTimeoutMillis;
  private final Initialization initialization;

  /** Keeps a shared model's lease reachable for a holder that kept only its session. */
  @Nullable SavedModelBundle bundle;

  /** Opens a session that runs the graph's initializers before its first run. */
  public Session(Graph graph) {
    this(graph, true, null);
  }

  /** Like {@link #Session(Graph, boolean, ConfigProto)}, with automatic initialization. */
  public Session(Graph graph, @Nullable ConfigProto config) {
    this(graph, true, config);
  }

  /** Like {@link #Session(Graph, boolean, ConfigProto)}, with the default configuration. */
  public Session(Graph graph, boolean autoInit) {
    this(graph, autoInit, null);
  }

  /**
   * Opens a session.
   *
   * @param autoInit whether a run first runs any new initializers, or else throws until {@link
   *     #initialize} has been called
   * @param config its {@code operation_timeout_in_ms} bounds runs that have no timeout of their
   *     own, and its {@code gpu_options.visible_device_list} chooses a GPU, of whose memory {@code
   *     per_process_gpu_memory_fraction} limits the session to a part; the other options are
   *     accepted and have no effect
   */
  public Session(Graph graph, boolean autoInit, @Nullable ConfigProto config) {
    this(graph, autoInit, config, Device.choose(null, config));
  }

  private Session(Graph graph, boolean autoInit, @Nullable ConfigProto config, Device device) {
    this.graph = graph;
    this.defaultTimeoutMillis = config == null ? 0 : config.getOperationTimeoutInMs();
    Site site = Tracer.always();
    byte[] name = Claim.ownerName(Claim.Kind.SESSION, site);
    this.claim =
        graph.ask(
            open -> {
              long handle =
                  Native.sessionCreate(open, Region.currentHandle(), name, device.words());
              return Claim.openOwner(this, Claim.Kind.SESSION, handle, site);
            });
    this.initialization = new Initialization(graph, claim, defaultTimeoutMillis, autoInit);
  }

  private Session(long handle, long defaultTimeoutMillis) {
    this.defaultTimeoutMillis = defaultTimeoutMillis;
    this.claim = Claim.openOwner(this, Claim.Kind.MODEL, handle, Tracer.always());
    this.graph = new Graph(claim);
    this.initialization = new Initialization(graph, claim, defaultTimeoutMillis, true);
  }

  /** Takes over a loaded model's session, or releases it and throws. */
  static Session adopt(long handle, long defaultTimeoutMillis) {
    try {
      return new Session(handle, defaultTimeoutMillis);
    } catch (Throwable e) {
      Native.release(handle);
      throw e;
    }
  }

  /** Like {@link #Session(Graph)}, on a device. If a GPU can't be used, this throws why. */
  public static Session on(Device device, Graph graph) {
    return new Session(graph, true, null, device);
  }

  /** Returns the graph that this session runs. */
  public Graph graph() {
    return graph;
  }

  /**
   * Limits what this session holds: its variables, tables and plans, and all its runs in progress.
   * A model's session counts the model's graph too. A run that needs more throws {@link
   * io.tare.exceptions.TFResourceExhaustedException}; nothing that is already held is taken away.
   *
   * @param bytes the limit, or {@link Long#MAX_VALUE} for none
   */
  public void setMemoryLimit(long bytes) {
    tell(handle -> Native.setLimit(handle, Limits.check(bytes)));
  }

  /** Starts describing a run. */
  public Runner runner() {
    return new Runner();
  }

  /** Runs one node for its effects. */
  public void run(String opName) {
    runner().addTarget(opName).run().close();
  }

  /** Runs one node for its effects. */
  public void run(Op op) {
    runner().addTarget(op).run().close();
  }

  /** Calls a signature, as {@link SessionFunction#call(Map)} does. */
  public Result run(Signature signature, Map<String, Tensor> arguments) {
    return SignatureCall.of(signature, this).run(this, arguments, Cancellation.NONE);
  }

  /** Returns a function that calls a signature in this session. */
  public SessionFunction function(Signature signature) {
    return new SessionFunction(signature, this);
  }

  /** Runs those of the graph's initializers that this session has not run yet. */
  public void initialize() {
    tell(handle -> initialization.run(false));
  }

  /** Runs all of the graph's initializers, including those that have run before. */
  public Session forceInitialize() {
    tell(handle -> initialization.run(true));
    return this;
  }

  /**
   * Writes the variables and mutable tables to a checkpoint in TensorFlow's format. If this fails,
   * or the process is killed, the checkpoint that was at {@code prefix} is still whole.
   *
   * @param prefix how the files' paths start, such as {@code run/step-100}; folders are made
   */
  public void save(String prefix) {
    byte[] path = FileNames.checked(prefix).getBytes(UTF_8);
    requireInitialized();
    tell(open -> Native.sessionCheckpoint(open, description(), path, false, defaultTimeoutMillis));
  }

  /**
   * Reads a checkpoint that {@link #save} or TensorFlow wrote, after running any initializers that
   * have not run. If a variable is missing from it, damaged or of another type or shape, this
   * throws with the variable's name, and changes none.
   */
  public void restore(String prefix) {
    byte[] path = FileNames.checked(prefix).getBytes(UTF_8);
    initialize();
    tell(open -> Native.sessionCheckpoint(open, description(), path, true, defaultTimeoutMillis));
  }

  /**
   * Lets imported nodes read a file, or all that is under a folder. Otherwise they reach only their
   * model's own files, and the paths that a run is fed. Nodes that the program built reach any.
   */
  public Session allowReading(Path path) {
    return allow(path, false);
  }

  /** Like {@link #allowReading}, for writing as well. */
  public Session allowWriting(Path path) {
    return allow(path, true);
  }

  /**
   * Gives up the session, without waiting. Runs in progress finish, and the memory is freed after
   * the last of them. Results stay valid. Closing twice is harmless.
   */
  @Override
  public void close() {
    claim.closeFor(this);
  }

  Claim claim() {
    return claim;
  }

  boolean isClosed() {
    return claim.isClosed();
  }

  /** Calls into the native session, which can't be collected meanwhile. */
  <T> T ask(LongFunction<T> call) {
    try {
      return call.apply(claim.handle());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Like {@link #ask}, for a call without a result. */
  void tell(LongConsumer call) {
    try {
      call.accept(claim.handle());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** The description of the model that this session was loaded from, if it was. */
  byte @Nullable [] description() {
    SavedModelBundle model = bundle;
    return model == null ? null : model.description();
  }

  private Session allow(Path path, boolean mayWrite) {
    byte[] name = FileNames.of(path).getBytes(UTF_8);
    tell(handle -> Native.sessionAllow(handle, name, mayWrite));
    return this;
  }

  long defaultTimeoutMillis() {
    return defaultTimeoutMillis;
  }

  /** Another holder of the same native session. */
  Session share() {
    return ask(open -> adopt(Native.modelShare(open), defaultTimeoutMillis));
  }

  /** Finds an output, even if the graph has been closed. */
  long endpoint(String output) {
    OutputName name = OutputName.parse(output);
    return node(name.node()).endpoint(name.index());
  }

  private GraphOperation node(String name) {
    try {
      return graph.operation(name, claim);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  void requireInitialized() {
    tell(handle -> initialization.require());
  }

  /** Every run of a runner or a signature comes through here. */
  Tensor[] fetch(Request request, byte @Nullable [][] profile) {
    try {
      initialization.require();
      Tensor[] fetched = request.send(claim, defaultTimeoutMillis, profile);
      if (graph.claim().noteRun()) {
        claim.measure();
        graph.claim().measure();
      }
      return fetched;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /**
   * The feeds, fetches and targets of a run. A runner is for one thread, and can run many times.
   *
   * <p>An output is named {@code node:index}, or just {@code node} for index 0. A name that the
   * graph lacks throws {@link IllegalArgumentException}, with the nearest names.
   */
  public final class Runner {
    private final Words fetches = new Words();
    private final Words targets = new Words();
    private final Request request = new Request(4, fetches, targets);
    private final Map<String, Integer> keys = new LinkedHashMap<>();
    private @Nullable String fetchedTwice;
    private boolean traced;

    /** Uses {@code t} in place of an output. The caller still owns and closes it. */
    public Runner feed(String operation, Tensor t) {
      OutputName name = OutputName.parse(operation);
      return feed(name.node(), name.index(), t);
    }

    /** Like {@link #feed(String, Tensor)}. */
    public Runner feed(String operation, int index, Tensor t) {
      return feed(node(operation).output(index), t);
    }

    /** Like {@link #feed(String, Tensor)}. */
    public Runner feed(Operand<?> operand, Tensor t) {
      Output<?> output = operand.asOutput();
      if (t == null) {
        throw new NullPointerException("the tensor fed to '" + output.name() + "' is null");
      }
      request.feed(graph.endpoint(output), t);
      return this;
    }

    /** Asks for an output. Its key in the result is {@code operation}, as written. */
    public Runner fetch(String operation) {
      OutputName name = OutputName.parse(operation);
      return fetchAs(operation, node(name.node()).output(name.index()));
    }

    /** Asks for an output. Its key in the result is {@code operation:index}. */
    public Runner fetch(String operation, int index) {
      return fetch(node(operation).output(index));
    }

    /** Asks for an output. Its key in the result is {@link Output#name}. */
    public Runner fetch(Output<?> output) {
      return fetchAs(output.name(), output);
    }

    /** Like {@link #fetch(Output)}. */
    public Runner fetch(Operand<?> operand) {
      return fetch(operand.asOutput());
    }

    /** Runs a node for its effects. */
    public Runner addTarget(String operation) {
      return addTarget(node(OutputName.parse(operation).node()));
    }

    /** Runs a node for its effects. */
    public Runner addTarget(Operation operation) {
      targets.add(graph.own(operation).id());
      return this;
    }

    /** Runs a node for its effects. */
    public Runner addTarget(Op op) {
      return addTarget(op.op());
    }

    /**
     * Sets the options. A run that outlasts {@code timeout_in_ms} stops and throws. With any {@code
     * trace_level}, {@link #runAndFetchMetadata} is {@link #runAndProfile}.
     */
    public Runner setOptions(@Nullable RunOptions options) {
      request.timeoutMillis = options == null ? 0 : options.getTimeoutInMs();
      traced = options != null && options.getTraceLevel() != RunOptions.TraceLevel.NO_TRACE;
      return this;
    }

    /**
     * Limits what each run holds at once: its intermediates, scratch memory and outputs. A run that
     * needs more throws {@link io.tare.exceptions.TFResourceExhaustedException}.
     *
     * @param bytes the limit, or {@link Long#MAX_VALUE} for none
     */
    public Runner setMemoryLimit(long bytes) {
      request.memoryLimit = Limits.check(bytes);
      return this;
    }

    /** Returns whether there is nothing to fetch and nothing to run. */
    public boolean isEmpty() {
      return fetches.size() == 0 && targets.size() == 0;
    }

    /**
     * Runs the nodes that the fetches and targets need. If it throws, nothing is left to close and
     * the session is still usable.
     *
     * @return the fetched tensors, which the caller closes
     */
    public Result run() {
      return new Result(positions(), Session.this.fetch(request, null));
    }

    /** Like {@link #run()}, and the result has {@linkplain Result#getMetadata metadata}. */
    public Result runAndFetchMetadata() {
      if (traced) {
        return runAndProfile();
      }
      RunMetadata empty = RunMetadata.getDefaultInstance();
      return new Result(positions(), Session.this.fetch(request, null), empty, null);
    }

    /**
     * Like {@link #run()}, and the result has a {@linkplain Result#getProfile profile}. Its {@link
     * Result#getMetadata metadata} has the same figures as {@code step_stats}.
     */
    public Result runAndProfile() {
      byte[][] profile = new byte[1][];
      return new Result(
          positions(), Session.this.fetch(request, profile), null, Profiles.decode(profile[0]));
    }

    /** The result's keys, which later fetches don't change. */
    private Map<String, Integer> positions() {
      if (fetchedTwice != null) {
        throw new IllegalArgumentException("'" + fetchedTwice + "' is fetched twice");
      }
      return new LinkedHashMap<>(keys);
    }

    private Runner fetchAs(String key, Output<?> output) {
      long endpoint = graph.endpoint(output);
      if (keys.putIfAbsent(key, fetches.size()) != null) {
        fetchedTwice = key;
      }
      fetches.add(endpoint);
      return this;
    }
  }
}
