package io.tare;

import io.tare.Signature.TensorDescription;
import io.tare.exceptions.TFInvalidArgumentException;
import io.tare.internal.Claim;
import io.tare.internal.Native;
import io.tare.internal.SparseTensors;
import io.tare.internal.Wording;
import io.tare.internal.Words;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.TreeSet;

/**
 * A signature whose tensors have been found in a graph, so that a call looks nothing up.
 *
 * <p>Feeds and fetches are in the signature's order, which is that of the plan made at load. It
 * refers to no graph or session, so keeping a signature never keeps a forgotten model alive.
 */
final class SignatureCall {
  private static final Words NO_TARGETS = new Words();

  private final Claim graph;
  private final String key;
  private final Map<String, TensorDescription> inputs;
  private final Collection<TensorDescription> outputs;
  private final Words feeds;
  private final Words fetches;
  private final Map<String, Integer> positions = new LinkedHashMap<>();
  private volatile boolean hasWarned;

  private SignatureCall(Signature signature, Session session) {
    graph = session.graph().claim();
    key = signature.key();
    inputs = signature.getInputs();
    outputs = signature.getOutputs().values();
    if (!signature.isLoaded) {
      validate(inputs, session.graph(), "Input");
      validate(signature.getOutputs(), session.graph(), "Output");
    }
    feeds = endpoints(inputs.values(), session);
    fetches = endpoints(outputs, session);
    signature.outputNames().forEach(name -> positions.put(name, positions.size()));
  }

  @SuppressWarnings("ReferenceEquality") // A claim stands for its graph.
  static SignatureCall of(Signature signature, Session session) {
    SignatureCall call = signature.lastCall;
    if (call == null || call.graph != session.graph().claim()) {
      call = new SignatureCall(signature, session);
      signature.lastCall = call;
    }
    return call;
  }

  boolean writes(Session session) {
    Words request = new Words().add(feeds).add(fetches);
    return session.ask(open -> Native.sessionWrites(open, request.array(), request.size()));
  }

  Result run(Session session, Map<String, Tensor> arguments, long cancellation) {
    Request request = new Request(feeds.size(), fetches, NO_TARGETS);
    request.cancellation = cancellation;
    int given = 0;
    int next = 0;
    for (Map.Entry<String, TensorDescription> input : inputs.entrySet()) {
      Tensor tensor = arguments.get(input.getKey());
      if (tensor != null) {
        feed(request, next, input, tensor);
        given++;
      } else if (arguments.containsKey(input.getKey())) {
        throw new IllegalArgumentException(mistake("got null for '" + input.getKey() + "'"));
      }
      next += input.getValue().parts.size();
    }
    boolean isWhole = given == inputs.size();
    if (given < arguments.size()) {
      reportUnknown(arguments, isWhole);
    }
    try {
      return result(session.fetch(request, null));
    } catch (TFInvalidArgumentException e) {
      // Only the planner knows whether an output needs an input that was left out.
      throw isWhole ? e : withMissing(e, arguments);
    }
  }

  /** Feeds an input's one or three parts, whose endpoints start at {@code first}. */
  private void feed(
      Request request, int first, Map.Entry<String, TensorDescription> input, Tensor tensor) {
    boolean isSparse = input.getValue().isSparse();
    if (isSparse != tensor.isSparse()) {
      String wanted = isSparse ? "a SparseTensor" : "a dense tensor";
      throw new IllegalArgumentException(
          mistake("needs " + wanted + " for '" + input.getKey() + "'"));
    }
    long[] endpoints = feeds.array();
    if (tensor instanceof SparseTensor<?> sparse) {
      request.feed(endpoints[first], sparse.indices());
      request.feed(endpoints[first + 1], sparse.values());
      request.feed(endpoints[first + 2], sparse.denseShape());
    } else {
      request.feed(endpoints[first], tensor);
    }
  }

  private Result result(Tensor[] fetched) {
    if (fetched.length == outputs.size()) {
      return new Result(positions, fetched);
    }
    Tensor[] tensors = new Tensor[outputs.size()];
    int count = 0;
    int next = 0;
    try {
      for (TensorDescription output : outputs) {
        tensors[count++] =
            output.isSparse()
                ? SparseTensors.adopt(fetched[next], fetched[next + 1], fetched[next + 2])
                : fetched[next];
        next += output.parts.size();
      }
      return new Result(positions, tensors);
    } catch (Throwable e) {
      Arrays.stream(fetched).forEach(Tensor::close);
      throw e;
    }
  }

  /**
   * Beside a missing input, an unknown one is a misspelling. Beside all of them it is harmless, and
   * programs written for TensorFlow Java rely on its being ignored.
   */
  private void reportUnknown(Map<String, Tensor> arguments, boolean isWhole) {
    if (isWhole && hasWarned) {
      return;
    }
    String message = mistake("has no input " + quoted(arguments.keySet(), inputs.keySet()));
    if (!isWhole) {
      throw new IllegalArgumentException(message);
    }
    hasWarned = true;
    System.getLogger("io.tare.model").log(System.Logger.Level.WARNING, message + "; it is ignored");
  }

  private TFInvalidArgumentException withMissing(
      TFInvalidArgumentException cause, Map<String, Tensor> arguments) {
    String message = mistake("was called without " + quoted(inputs.keySet(), arguments.keySet()));
    return new TFInvalidArgumentException(message + ": " + cause.getMessage(), cause);
  }

  private String mistake(String what) {
    return "signature '%s' %s (its inputs are %s)".formatted(key, what, inputs.keySet());
  }

  private static String quoted(Collection<String> names, Collection<String> except) {
    TreeSet<String> rest = new TreeSet<>();
    names.stream().filter(name -> !except.contains(name)).forEach(n -> rest.add("'" + n + "'"));
    return Wording.plain(String.join(", ", rest));
  }

  private static void validate(Map<String, TensorDescription> side, Graph graph, String noun) {
    side.forEach((name, tensor) -> TensorFunction.validateDescription(tensor, graph, name, noun));
  }

  private static Words endpoints(Collection<TensorDescription> side, Session session) {
    Words endpoints = new Words();
    for (TensorDescription tensor : side) {
      for (String part : tensor.parts) {
        endpoints.add(session.endpoint(part));
      }
    }
    return endpoints;
  }
}
