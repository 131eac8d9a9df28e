package io.tare;

import io.tare.Signature.TensorDescription;
import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.internal.EagerConstants;
import io.tare.internal.Native;
import io.tare.internal.Words;
import io.tare.op.Ops;
import io.tare.op.Scope;
import io.tare.proto.DataType;
import io.tare.proto.FunctionDef;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A piece of a graph that other graphs and eager sessions can call, and that {@code If}, {@code
 * Case} and {@code While} take as their branches and bodies.
 *
 * <pre>{@code
 * ConcreteFunction twice = ConcreteFunction.create(tf -> {
 *   Placeholder<TFloat32> x = tf.placeholder(TFloat32.class);
 *   return Signature.builder().input("x", x).output("y", tf.math.add(x, x)).build();
 * });
 * }</pre>
 *
 * <p>A function is an immutable definition on the Java heap, independent of the graph that it came
 * from. Any number of threads may call it at once.
 */
public final class ConcreteFunction implements AutoCloseable, TensorFunction {
  private final Signature signature;
  private final FunctionLibrary library;

  private ConcreteFunction(Signature signature, FunctionLibrary library) {
    this.signature = signature;
    this.library = library;
  }

  /** Makes a function from the ops that {@code functionBuilder} adds to a graph of its own. */
  public static ConcreteFunction create(Function<Ops, Signature> functionBuilder) {
    try (Graph graph = new Graph()) {
      return create(functionBuilder.apply(Ops.create(graph)), graph);
    }
  }

  /**
   * Makes a function from a copy of the nodes between a signature's inputs and outputs.
   *
   * @throws IllegalArgumentException if the outputs need a placeholder that is not an input
   */
  public static ConcreteFunction create(Signature signature, Graph graph) {
    Words request =
        new Words()
            .add(signature.key())
            .add(endpoints(signature.getInputs(), graph, "Input"))
            .add(endpoints(signature.getOutputs(), graph, "Output"));
    try {
      byte[] encoded =
          graph.ask(handle -> Native.functionExtract(handle, request.array(), request.size()));
      return new ConcreteFunction(signature, FunctionLibrary.extracted(encoded, signature, graph));
    } catch (TFInvalidArgumentException e) {
      throw new IllegalArgumentException(
          "signature '" + signature.key() + "' can't be a function: " + e.getMessage(), e);
    }
  }

  /**
   * Like {@link #create(Signature, Graph)} on the session's graph. The values of the session's
   * variables are not part of the function; {@link SessionFunction} calls with those.
   */
  public static ConcreteFunction create(Signature signature, Session session) {
    return create(signature, session.graph());
  }

  /** A function of a graph's library, whose signature has its parameters' names. */
  static ConcreteFunction of(FunctionLibrary library) {
    return new ConcreteFunction(Signature.of(library.main().getSignature()), library);
  }

  @Override
  public Signature signature() {
    return signature;
  }

  /** Returns its name in graphs. For a built function, that is its key and a hash of its body. */
  public String getDefinedName() {
    return library.main().getSignature().getName();
  }

  /** Returns its definition, without those of the functions that it calls. */
  public FunctionDef getFunctionDef() {
    return library.main();
  }

  /** Returns whether any of its ops has state or a side effect. */
  public boolean isStateful() {
    return library.main().getSignature().getIsStateful();
  }

  /**
   * Adds a call to a graph, or makes it at once in an eager session.
   *
   * @param arguments an operand for each of the signature's input names
   * @return an operand for each of its output names
   * @throws IllegalArgumentException if an input is missing, or has the wrong type
   */
  public Map<String, Operand<?>> call(Scope scope, Map<String, Operand<?>> arguments) {
    List<Output<?>> inputs = new ArrayList<>();
    signature.getInputs().forEach((name, input) -> inputs.add(argument(name, input, arguments)));
    DataType[] outputTypes =
        signature.getOutputs().values().stream().map(at -> at.dataType).toArray(DataType[]::new);
    String type = isStateful() ? "StatefulPartitionedCall" : "PartitionedCall";
    Operation call =
        scope
            .opBuilder(type, type)
            .addInputList(inputs.toArray(Output<?>[]::new))
            .setAttr("Tout", outputTypes)
            .setAttr("f", this)
            .build();
    Map<String, Operand<?>> outputs = new LinkedHashMap<>();
    signature.outputNames().forEach(name -> outputs.put(name, call.output(outputs.size())));
    return Collections.unmodifiableMap(outputs);
  }

  /**
   * Like {@link #call(Scope, Map)}, for a function with one input and one output.
   *
   * @throws IllegalArgumentException if it has any other number of either
   */
  public Operand<?> call(Scope scope, Operand<?> argument) {
    if (signature.inputNames().size() != 1 || signature.outputNames().size() != 1) {
      throw new IllegalArgumentException(
          "function '%s' takes %s and gives %s, not one of each; call it with a Map"
              .formatted(signature.key(), signature.inputNames(), signature.outputNames()));
    }
    String name = signature.inputNames().iterator().next();
    return call(scope, Collections.singletonMap(name, argument)).values().iterator().next();
  }

  /** Like {@link #call(Scope, Map)}. */
  public Map<String, Operand<?>> call(Ops tf, Map<String, Operand<?>> arguments) {
    return call(tf.scope(), arguments);
  }

  /** Like {@link #call(Scope, Operand)}. */
  public Operand<?> call(Ops tf, Operand<?> argument) {
    return call(tf.scope(), argument);
  }

  /**
   * Calls the function in the default eager session. That owns the results, and frees each when it
   * becomes unreachable, so closing them is optional.
   */
  @Override
  public Result call(Map<String, Tensor> arguments) {
    EagerSession session = EagerSession.getDefault();
    Map<String, Operand<?>> operands = new LinkedHashMap<>();
    for (String name : signature.inputNames()) {
      Tensor tensor = arguments.get(name);
      if (tensor != null) {
        operands.put(name, EagerConstants.copyOf(session, tensor).output(0));
      }
    }
    Map<String, Integer> positions = new LinkedHashMap<>();
    Tensor[] tensors = new Tensor[signature.outputNames().size()];
    for (Map.Entry<String, Operand<?>> output : call(session.baseScope(), operands).entrySet()) {
      int position = positions.size();
      positions.put(output.getKey(), position);
      tensors[position] = ((EagerOperation) output.getValue().op()).tensor(position);
    }
    return new Result(positions, tensors);
  }

  /** Does nothing: a function holds no native memory. */
  @Override
  public void close() {}

  @Override
  public String toString() {
    return signature.toString();
  }

  FunctionLibrary library() {
    return library;
  }

  private Output<?> argument(String name, TensorDescription input, Map<String, Operand<?>> given) {
    Operand<?> operand = given.get(name);
    if (operand == null) {
      throw new IllegalArgumentException(
          "function '%s' was called without '%s' (its inputs are %s)"
              .formatted(signature.key(), name, signature.inputNames()));
    }
    Output<?> output = operand.asOutput();
    if (output.dataType() != input.dataType) {
      throw new TFInvalidArgumentException(
          "function '%s' takes %s for '%s', not %s"
              .formatted(signature.key(), input.dataType, name, output.dataType()));
    }
    return output;
  }

  private static Words endpoints(Map<String, TensorDescription> side, Graph graph, String noun) {
    Words endpoints = new Words();
    side.forEach(
        (name, tensor) -> {
          if (tensor.isSparse()) {
            throw new IllegalArgumentException(
                noun + " '" + name + "' is sparse, which only a SessionFunction allows");
          }
          Output<?> found =
              TensorFunction.validateDescription(tensor, graph, name, noun).asOutput();
          endpoints.add(graph.endpoint(found));
        });
    return endpoints;
  }
}
