package io.tare;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.Set;
import java.util.function.Function;

/**
 * The searches behind a graph's subgraph queries. Each lists the nodes nearest to its start first.
 */
final class Subgraphs {
  private final Graph graph;

  Subgraphs(Graph graph) {
    this.graph = graph;
  }

  Set<GraphOperation> between(Set<Operand<?>> inputs, Set<Operand<?>> outputs) {
    return search(nodesOf(outputs), nodesOf(inputs), Subgraphs::sources);
  }

  Set<GraphOperation> before(Set<GraphOperation> nodes) {
    return beyond(nodes, Subgraphs::sources);
  }

  Set<GraphOperation> after(Set<GraphOperation> nodes) {
    return beyond(nodes, dependents());
  }

  Set<GraphOperation> afterOutputs(Set<Operand<?>> outputs) {
    List<GraphOperation> first = new ArrayList<>();
    for (Operand<?> output : outputs) {
      GraphOperation node = graph.own(output.op());
      first.addAll(node.consumers(output.asOutput().index()));
      first.addAll(node.controlConsumers());
    }
    return search(first, Set.of(), dependents());
  }

  Set<GraphOperation> nodesOf(Set<Operand<?>> operands) {
    Set<GraphOperation> nodes = new LinkedHashSet<>();
    operands.forEach(operand -> nodes.add(graph.own(operand.op())));
    return nodes;
  }

  private Set<GraphOperation> beyond(
      Set<GraphOperation> start, Function<GraphOperation, List<GraphOperation>> neighbours) {
    start.forEach(graph::own);
    Set<GraphOperation> found = search(start, Set.of(), neighbours);
    found.removeAll(start);
    return found;
  }

  /** The result includes {@code bounds}, which the search doesn't pass. */
  private static Set<GraphOperation> search(
      Collection<GraphOperation> start,
      Set<GraphOperation> bounds,
      Function<GraphOperation, List<GraphOperation>> neighbours) {
    Set<GraphOperation> found = new LinkedHashSet<>(bounds);
    Queue<GraphOperation> pending = new ArrayDeque<>(start);
    while (!pending.isEmpty()) {
      GraphOperation node = pending.remove();
      if (found.add(node)) {
        pending.addAll(neighbours.apply(node));
      }
    }
    return found;
  }

  private static List<GraphOperation> sources(GraphOperation node) {
    List<GraphOperation> sources = new ArrayList<>(node.controlInputs());
    node.inputs().forEach(input -> sources.add((GraphOperation) input.op()));
    return sources;
  }

  /** Asking a node for its consumers scans the whole graph, so this scans it once for all. */
  private Function<GraphOperation, List<GraphOperation>> dependents() {
    Map<GraphOperation, List<GraphOperation>> dependents = new HashMap<>();
    graph
        .operations()
        .forEachRemaining(
            node -> {
              for (GraphOperation source : sources(node)) {
                dependents.computeIfAbsent(source, unused -> new ArrayList<>()).add(node);
              }
            });
    return node -> dependents.getOrDefault(node, List.of());
  }
}
