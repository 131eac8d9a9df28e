package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.exceptions.TensorFlowException;
import io.tare.internal.Answer;
import io.tare.internal.Claim;
import io.tare.internal.Events;
import io.tare.internal.Native;
import io.tare.internal.NativeLibrary;
import io.tare.internal.OpType;
import io.tare.internal.Region;
import io.tare.internal.Site;
import io.tare.internal.Tracer;
import io.tare.internal.Words;
import io.tare.op.OpScope;
import io.tare.op.Scope;
import io.tare.proto.GraphDef;
import io.tare.proto.NodeDef;
import java.io.IOException;
import java.lang.ref.Reference;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongFunction;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/**
 * A computation as a graph of operations, which a {@link Session} runs.
 *
 * <p>Nodes can be added at any time, from any thread, and are never removed. A graph and its
 * sessions may be closed in any order; the memory is freed with the last of them.
 */
public final class Graph implements ExecutionEnvironment, AutoCloseable {
  /** Imported nodes whose names start so are initializers, and exports name theirs so. */
  private static final String INIT = "Init";

  private static final Pattern NODE_NAME = Pattern.compile("[A-Za-z0-9.][A-Za-z0-9_./>-]*");

  private final Claim claim;
  private final Scope baseScope;
  private final Initializers initializers = new Initializers();

  /** The nodes that were asked for by name, so that naming one again needs no native call. */
  private final Map<String, GraphOperation> named = new ConcurrentHashMap<>();

  /** Functions that the native graph has, so that calling one again copies nothing. */
  private final Set<ConcreteFunction> attached =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  /** Creates an empty graph. */
  public Graph() {
    NativeLibrary.require();
    Site site = Tracer.always();
    byte[] name = Claim.ownerName(Claim.Kind.GRAPH, site);
    long handle = Native.graphCreate(Region.currentHandle(), name);
    claim = Claim.openOwner(this, Claim.Kind.GRAPH, handle, site);
    baseScope = new OpScope(this);
  }

  /** A loaded model's graph. Forgetting a model is one leak, that of its session. */
  Graph(Claim model) {
    claim = Claim.openOwner(this, Claim.Kind.MODEL_GRAPH, Native.modelGraph(model.handle()), null);
    baseScope = new OpScope(this);
  }

  /** Like {@link #importGraphDef(GraphDef, String)}, with no prefix. */
  public void importGraphDef(GraphDef graphDef) {
    importGraphDef(graphDef, "");
  }

  /**
   * Adds the nodes of {@code graphDef}, named {@code prefix/name}. An op that Tare lacks is an
   * error only for a run that needs it.
   *
   * @throws IllegalArgumentException if the definition is invalid; the graph is then unchanged
   */
  public void importGraphDef(GraphDef graphDef, String prefix) {
    if (graphDef == null || prefix == null) {
      throw new IllegalArgumentException("graphDef and prefix must not be null");
    }
    String folder = prefix.isEmpty() || prefix.endsWith("/") ? prefix : prefix + "/";
    try {
      long start = System.nanoTime();
      Native.graphImport(claim.handle(), graphDef.toByteArray(), prefix.getBytes(UTF_8));
      Events.load(claim, start);
      claim.noteNodes();
      for (NodeDef node : graphDef.getNodeList()) {
        if (node.getName().startsWith(INIT)) {
          GraphOperation candidate = operation(folder + node.getName());
          if (candidate != null && !Native.nodeNeedsFeed(claim.handle(), candidate.id())) {
            initializers.add(candidate.id());
          }
        }
      }
    } finally {
      Reference.reachabilityFence(this);
    }
    baseScope.refreshNames();
  }

  /**
   * Exports the graph. If it has initializers, the export has a node named {@code Init} that runs
   * them.
   */
  public GraphDef toGraphDef() {
    int[] initializerIds = initializers.from(0);
    GraphDef.Builder definition = GraphDef.newBuilder();
    byte[] bytes = ask(Native::graphExport);
    try {
      definition.mergeFrom(bytes);
    } catch (IOException e) {
      throw new IllegalStateException("the graph can't be held in a GraphDef", e);
    }
    NodeDef.Builder init = NodeDef.newBuilder().setOp("NoOp").setName(INIT);
    for (int id : initializerIds) {
      String name = node(id).name();
      if (!name.startsWith(INIT)) {
        init.addInput("^" + name);
      }
    }
    if (init.getInputCount() > 0) {
      for (int suffix = 1; operation(init.getName()) != null; suffix++) {
        init.setName(INIT + "_" + suffix);
      }
      definition.addNode(init);
    }
    return definition.build();
  }

  /** Returns the node with that name, or null if there is none. */
  public @Nullable GraphOperation operation(String name) {
    return find(name, claim, false);
  }

  /**
   * Returns the node with that name.
   *
   * @throws IllegalArgumentException if there is none; the message suggests the nearest names
   */
  public GraphOperation operationOrThrow(String name) {
    return operation(name, claim);
  }

  /** Returns the output named {@code node} or {@code node:index}, or null if there is no node. */
  public @Nullable Output<?> output(String name) {
    OutputName parsed = OutputName.parse(name);
    GraphOperation operation = operation(parsed.node());
    return operation == null ? null : operation.output(parsed.index());
  }

  /** Like {@link #output}, but throws as {@link #operationOrThrow} does. */
  public Output<?> outputOrThrow(String name) {
    OutputName parsed = OutputName.parse(name);
    return operationOrThrow(parsed.node()).output(parsed.index());
  }

  /** Iterates over the nodes that the graph has now. */
  public Iterator<GraphOperation> operations() {
    return IntStream.range(0, ask(Native::graphSize)).mapToObj(this::node).iterator();
  }

  /**
   * Returns the nodes that compute {@code outputs} from {@code inputs}, with the nodes of both.
   * Like the other subgraph queries, it follows control edges too.
   */
  public Set<GraphOperation> completeSubgraph(Set<Operand<?>> inputs, Set<Operand<?>> outputs) {
    return new Subgraphs(this).between(inputs, outputs);
  }

  /** Returns the other nodes that {@code outputs} depend on, directly or not. */
  public Set<GraphOperation> subgraphToOps(Set<GraphOperation> outputs) {
    return new Subgraphs(this).before(outputs);
  }

  /** Returns the other nodes that depend on {@code inputs}, directly or not. */
  public Set<GraphOperation> subgraphFromOps(Set<GraphOperation> inputs) {
    return new Subgraphs(this).after(inputs);
  }

  /** Like {@link #subgraphToOps}, for the nodes of these operands. */
  public Set<GraphOperation> subgraphTo(Set<Operand<?>> outputs) {
    return subgraphToOps(new Subgraphs(this).nodesOf(outputs));
  }

  /** Returns the nodes that read these operands or wait for them, and all that depend on those. */
  public Set<GraphOperation> subgraphFrom(Set<Operand<?>> inputs) {
    return new Subgraphs(this).afterOutputs(inputs);
  }

  /** Like {@link #addGradients(String, Output[], Output[], Output[])}, for one output. */
  public Output<?>[] addGradients(Output<?> y, Output<?>[] x) {
    return addGradients(null, new Output<?>[] {y}, x, null);
  }

  /**
   * Adds the nodes that compute the partial derivatives of the sum of all elements of {@code y},
   * and returns one for each of {@code x}. If it throws, the graph is unchanged.
   *
   * @param prefix the new nodes are named {@code prefix/...}; null for the first of {@code
   *     gradients}, {@code gradients_1} and so on that is free
   * @param dx a weight for each of {@code y}, such as the gradient of a later loss; null for ones
   * @throws TFInvalidArgumentException if the prefix is taken, or none of {@code y} is computed
   *     from one of {@code x}
   * @throws TensorFlowException if an op on the way has no gradient; the message names its node
   */
  public Output<?>[] addGradients(
      @Nullable String prefix, Output<?>[] y, Output<?>[] x, Output<?> @Nullable [] dx) {
    if (prefix != null && !NODE_NAME.matcher(prefix).matches()) {
      throw new TFInvalidArgumentException("the prefix '" + prefix + "' must match " + NODE_NAME);
    }
    if (dx != null && dx.length > 0 && dx.length != y.length) {
      throw new IllegalArgumentException(
          "y has " + y.length + " outputs, so dx must have as many, but it has " + dx.length);
    }
    Words words = new Words().add(prefix == null ? "" : prefix);
    words.add(endpoints(y)).add(endpoints(x)).add(dx == null ? new Words() : endpoints(dx));
    long[] gradients = ask(handle -> Native.graphAddGradients(handle, words.array(), words.size()));
    claim.noteNodes();
    return LongStream.of(gradients)
        .mapToObj(endpoint -> node((int) (endpoint >> 32)).output((int) endpoint))
        .toArray(Output<?>[]::new);
  }

  private Words endpoints(Output<?>[] outputs) {
    Words endpoints = new Words();
    for (Output<?> output : outputs) {
      endpoints.add(endpoint(output));
    }
    return endpoints;
  }

  /**
   * {@inheritDoc}
   *
   * @throws IllegalArgumentException if the graph has a different function of the same name
   */
  @Override
  public void attachFunction(ConcreteFunction function) {
    try {
      long handle = claim.handle();
      if (!attached.contains(function)) {
        Native.graphImport(handle, FunctionLibrary.encode(List.of(function)), new byte[0]);
        attached.add(function);
      }
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Returns a copy of the function with that defined name, or null if there is none. */
  public @Nullable ConcreteFunction getFunction(String key) {
    FunctionLibrary library = FunctionLibrary.find(key, this);
    return library == null ? null : ConcreteFunction.of(library);
  }

  /** Returns copies of the functions that were attached or imported, sorted by name. */
  public List<ConcreteFunction> getFunctions() {
    return new Answer(ask(Native::functionNames)).texts().stream().map(this::getFunction).toList();
  }

  @Override
  public GraphOperationBuilder opBuilder(String type, String name, Scope scope) {
    claim.requireOpen();
    if (!NODE_NAME.matcher(name).matches()) {
      throw new TFInvalidArgumentException("node name '" + name + "' must match " + NODE_NAME);
    }
    try {
      return new GraphOperationBuilder(this, OpType.named(type), name, scope);
    } catch (TensorFlowException e) {
      // In a graph, TensorFlow Java reports an unknown op as a bad argument.
      throw new TFInvalidArgumentException(String.valueOf(e.getMessage()), e);
    }
  }

  @Override
  public void checkInput(Operation input) {
    own(input);
  }

  @Override
  public Types environmentType() {
    return Types.GRAPH;
  }

  @Override
  public Scope baseScope() {
    return baseScope;
  }

  @Override
  public boolean isInitializer(Operation op) {
    return op instanceof GraphOperation node && node.env() == this && initializers.has(node.id());
  }

  /** Gives up the graph. Sessions that are open on it go on working. Closing twice is harmless. */
  @Override
  public void close() {
    claim.closeFor(this);
  }

  /** Calls into the native graph, which can't be collected meanwhile. */
  <T> T ask(LongFunction<T> call) {
    try {
      return call.apply(claim.handle());
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  Claim claim() {
    return claim;
  }

  Initializers initializers() {
    return initializers;
  }

  GraphOperation node(int id) {
    return describe(id, claim);
  }

  /** Returns {@code operation} as a node of this graph, or throws. */
  GraphOperation own(Operation operation) {
    if (operation instanceof GraphOperation node && node.env() == this) {
      return node;
    }
    String origin = operation.env().isEager() ? "an eager session" : "another graph";
    throw new IllegalArgumentException("can't use " + operation + " here: it belongs to " + origin);
  }

  /** An output of this graph, as the native side names it. */
  long endpoint(Output<?> output) {
    return own(output.op()).endpoint(output.index());
  }

  GraphOperation addNode(OpType type, String name, Words node, boolean isInitializer) {
    try {
      long graph = claim.handle();
      int id = Native.graphAdd(graph, type.id(), node.array(), node.size());
      claim.noteNodes();
      if (isInitializer) {
        initializers.add(id);
      }
      int outputs = type.hasOneOutput() ? 1 : Native.nodeOutputCount(graph, id);
      return new GraphOperation(this, id, name, type.name(), outputs);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** Finds a node through this graph's claim, or that of a session, which may outlive it. */
  GraphOperation operation(String name, Claim holder) {
    try {
      return Objects.requireNonNull(find(name, holder, true));
    } catch (TFInvalidArgumentException e) {
      // TensorFlow Java keeps the narrower type for what goes wrong within a run.
      throw new IllegalArgumentException(e.getMessage(), e);
    }
  }

  private @Nullable GraphOperation find(String name, Claim holder, boolean required) {
    try {
      long handle = holder.handle();
      GraphOperation operation = named.get(name);
      if (operation == null) {
        int id = Native.graphFind(handle, name.getBytes(UTF_8), required);
        if (id >= 0) {
          operation = describe(id, holder);
          named.put(name, operation);
        }
      }
      return operation;
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  private GraphOperation describe(int id, Claim holder) {
    try {
      long handle = holder.handle();
      String name = new String(Native.nodeName(handle, id), UTF_8);
      String type = new String(Native.nodeType(handle, id), UTF_8);
      return new GraphOperation(this, id, name, type, Native.nodeOutputCount(handle, id));
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
