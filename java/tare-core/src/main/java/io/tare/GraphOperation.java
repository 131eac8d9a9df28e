package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tare.internal.Native;
import io.tare.internal.ValueType;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.IntPredicate;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** A node of a {@link Graph}. Once that is closed, only its name and type can be read. */
public final class GraphOperation extends AbstractOperation {
  /** The output index of a control edge. */
  private static final int CONTROL = -1;

  private static final IntPredicate IS_CONTROL = output -> output == CONTROL;

  private final Graph graph;
  private final int id;

  /** Negative if it is unknown. */
  private final int outputCount;

  GraphOperation(Graph graph, int id, String name, String type, int outputCount) {
    super(type, name);
    this.graph = graph;
    this.id = id;
    this.outputCount = outputCount;
  }

  @Override
  public Graph env() {
    return graph;
  }

  /** For an op that Tare lacks, returns as many as the graph reads, and at least one. */
  @Override
  public int numOutputs() {
    return outputCount >= 0
        ? outputCount
        : 1 + outgoing(IS_CONTROL.negate()).mapToInt(edge -> (int) edge).max().orElse(0);
  }

  @Override
  public int outputListLength(String name) {
    return graph.ask(handle -> Native.nodeArgLength(handle, id, name.getBytes(UTF_8), false));
  }

  @Override
  public int inputListLength(String name) {
    return graph.ask(handle -> Native.nodeArgLength(handle, id, name.getBytes(UTF_8), true));
  }

  /** Returns the device that the node asks for, or an empty string. */
  public String device() {
    byte[] device = graph.ask(handle -> Native.nodeDevice(handle, id));
    return new String(device, UTF_8);
  }

  /** Returns a reader of the node's attributes. */
  public OperationAttributeInspector attributes() {
    return new GraphAttributes(this);
  }

  /** Returns how many tensors the node takes. */
  public int numInputs() {
    return (int) incoming(IS_CONTROL.negate()).count();
  }

  /** Returns one input. */
  public Output<?> input(int idx) {
    return inputList(idx, 1)[0];
  }

  /** Returns {@code length} inputs, starting at {@code idx}. */
  public Output<?>[] inputList(int idx, int length) {
    long[] edges = incoming(IS_CONTROL.negate()).toArray();
    if (idx < 0 || length < 0 || length > edges.length - idx) {
      throw new IndexOutOfBoundsException(
          "node '%s' has %d inputs, not %d from %d on"
              .formatted(name(), edges.length, length, idx));
    }
    return Arrays.stream(edges, idx, idx + length).mapToObj(this::source).toArray(Output<?>[]::new);
  }

  /** Returns all the inputs, in order. */
  public List<Operand<?>> inputs() {
    return incoming(IS_CONTROL.negate()).<Operand<?>>mapToObj(this::source).toList();
  }

  /** Returns how many nodes this one waits for without reading them. */
  public int numControlInputs() {
    return (int) incoming(IS_CONTROL).count();
  }

  /** Returns the nodes that this one waits for without reading them. */
  public Set<GraphOperation> controlInputs() {
    return nodes(incoming(IS_CONTROL));
  }

  /** Returns how many inputs of other nodes read any output. */
  public int numConsumers() {
    return (int) outgoing(IS_CONTROL.negate()).count();
  }

  /** Returns how many inputs of other nodes read one output. */
  public int numConsumers(int index) {
    return (int) readersOf(index).count();
  }

  /** Returns the nodes that read any output. */
  public Set<GraphOperation> consumers() {
    return nodes(outgoing(IS_CONTROL.negate()));
  }

  /** Returns the nodes that read one output. */
  public Set<GraphOperation> consumers(int index) {
    return nodes(readersOf(index));
  }

  /** Returns how many nodes have this one as a control input. */
  public int numControlConsumers() {
    return (int) outgoing(IS_CONTROL).count();
  }

  /** Returns the nodes that have this one as a control input. */
  public Set<GraphOperation> controlConsumers() {
    return nodes(outgoing(IS_CONTROL));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof GraphOperation that && graph == that.graph && id == that.id;
  }

  @Override
  public int hashCode() {
    return 31 * graph.hashCode() + id;
  }

  @Override
  boolean mayHaveOutput(int index) {
    return outputCount < 0 || index < outputCount;
  }

  @Override
  Tensor tensor(int output) {
    throw new IllegalStateException(
        "'" + name() + "' is a node of a graph, and has no value until a Session fetches it");
  }

  @Override
  boolean isClosed() {
    return graph.claim().isClosed();
  }

  int id() {
    return id;
  }

  /** An output as the native side names it: the node's id in the high half, then the index. */
  long endpoint(int output) {
    return (long) id << 32 | Integer.toUnsignedLong(output);
  }

  @Override
  ValueType valueType(int output) {
    return ValueType.decode(
        graph.ask(handle -> Native.nodeOutputType(handle, endpoint(output))), 0);
  }

  private LongStream incoming(IntPredicate output) {
    return select(graph.ask(handle -> Native.nodeInputs(handle, id)), output);
  }

  private LongStream outgoing(IntPredicate output) {
    return select(graph.ask(handle -> Native.nodeConsumers(handle, id)), output);
  }

  private LongStream readersOf(int index) {
    int checked = output(index).index();
    return outgoing(output -> output == checked);
  }

  private static LongStream select(long[] edges, IntPredicate output) {
    return Arrays.stream(edges).filter(edge -> output.test((int) edge));
  }

  private GraphOperation otherEnd(long edge) {
    return graph.node((int) (edge >>> 32));
  }

  private Output<?> source(long edge) {
    return new Output<>(otherEnd(edge), (int) edge);
  }

  private Set<GraphOperation> nodes(LongStream edges) {
    return edges.mapToObj(this::otherEnd).collect(Collectors.toCollection(LinkedHashSet::new));
  }
}
