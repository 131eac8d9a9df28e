package io.tare;

import io.tare.internal.Answer;
import io.tare.internal.ValueType;
import io.tare.proto.DataType;
import io.tare.proto.OpDef;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/**
 * Names the inputs and outputs of one way to call a graph.
 *
 * <p>A loaded signature lists them sorted by name, and one that is built here in the order in which
 * they were added. A call's results come in that order too.
 */
public class Signature {
  /** The key of the signature that a model is served with, unless another is asked for. */
  public static final String DEFAULT_KEY = "serving_default";

  /** One input or output. */
  public static class TensorDescription {
    /** The graph's name for the tensor, or for its values if it is sparse. */
    public final String name;

    /** The type of its elements. */
    public final DataType dataType;

    /** Its shape, as far as that is known before a call. */
    public final Shape shape;

    /** The graph's tensors behind it: one, or the indices, values and shape of a sparse tensor. */
    final List<String> parts;

    /** Describes a dense tensor. */
    public TensorDescription(DataType dataType, Shape shape, String name) {
      this(dataType, shape, Collections.singletonList(name));
    }

    private TensorDescription(DataType dataType, Shape shape, List<String> parts) {
      this.name = parts.get(parts.size() / 2);
      this.dataType = dataType;
      this.shape = shape;
      this.parts = parts;
    }

    boolean isSparse() {
      return parts.size() > 1;
    }
  }

  /** Collects a signature's inputs and outputs. */
  public static class Builder {
    private final Map<String, TensorDescription> inputs = new LinkedHashMap<>();
    private final Map<String, TensorDescription> outputs = new LinkedHashMap<>();
    private String key = DEFAULT_KEY;
    private String methodName = "";

    /** Starts a signature with the default key. */
    public Builder() {}

    /** Sets the key that tells this signature from a model's others. It must not be empty. */
    public Builder key(String key) {
      if (key == null || key.isEmpty()) {
        throw new IllegalArgumentException("a signature's key must not be null or empty");
      }
      this.key = key;
      return this;
    }

    /** Adds an input, under a name that no other input has. */
    public Builder input(String inputName, Operand<?> input) {
      return add(inputs, "input", inputName, input.asOutput());
    }

    /** Adds an output, under a name that no other output has. */
    public Builder output(String outputName, Operand<?> output) {
      return add(outputs, "output", outputName, output.asOutput());
    }

    /** Says what kind of call this is, such as {@code tensorflow/serving/predict}. */
    public Builder methodName(@Nullable String methodName) {
      this.methodName = methodName == null ? "" : methodName;
      return this;
    }

    /** Returns the signature. Later changes to this builder don't affect it. */
    public Signature build() {
      return new Signature(
          key, methodName, new LinkedHashMap<>(inputs), new LinkedHashMap<>(outputs), false);
    }

    private Builder add(
        Map<String, TensorDescription> side, String noun, String name, Output<?> tensor) {
      TensorDescription description =
          new TensorDescription(tensor.dataType(), tensor.shape(), tensor.name());
      if (side.putIfAbsent(name, description) != null) {
        throw new IllegalArgumentException(
            "signature '%s' already has an %s named '%s'".formatted(key, noun, name));
      }
      return this;
    }
  }

  private record Component(String role, String tensor, ValueType type) {}

  private final String key;
  private final String methodName;
  private final Map<String, TensorDescription> inputs;
  private final Map<String, TensorDescription> outputs;

  /** Old files describe their tensors wrongly and still run, so only a built one is checked. */
  final boolean isLoaded;

  /** Where its tensors are in the graph that it was last used with. */
  volatile @Nullable SignatureCall lastCall;

  private Signature(
      String key,
      String methodName,
      Map<String, TensorDescription> inputs,
      Map<String, TensorDescription> outputs,
      boolean isLoaded) {
    this.key = key;
    this.methodName = methodName;
    this.inputs = Collections.unmodifiableMap(inputs);
    this.outputs = Collections.unmodifiableMap(outputs);
    this.isLoaded = isLoaded;
  }

  /** Starts a signature with the default key. */
  public static Builder builder() {
    return new Builder();
  }

  /** Starts a signature with that key. */
  public static Builder builder(String key) {
    return builder().key(key);
  }

  /** Returns the key that tells this signature from a model's others. */
  public String key() {
    return key;
  }

  /** Returns what kind of call this is, or null if it doesn't say. */
  public @Nullable String methodName() {
    return methodName.isEmpty() ? null : methodName;
  }

  /** Returns the names of the inputs. */
  public Set<String> inputNames() {
    return inputs.keySet();
  }

  /** Returns the names of the outputs. */
  public Set<String> outputNames() {
    return outputs.keySet();
  }

  /** Returns the inputs, by name. */
  public Map<String, TensorDescription> getInputs() {
    return inputs;
  }

  /** Returns the outputs, by name. */
  public Map<String, TensorDescription> getOutputs() {
    return outputs;
  }

  @Override
  public String toString() {
    String method = methodName.isEmpty() ? "" : "\tMethod: \"" + methodName + "\"\n";
    String head = "Signature for \"" + key + "\":\n" + method;
    return head + describe("Inputs", inputs) + describe("Outputs", outputs);
  }

  /** The signature of a function in a graph's library. */
  static Signature of(OpDef function) {
    return new Signature(
        function.getName(),
        function.getName(),
        side(function.getInputArgList()),
        side(function.getOutputArgList()),
        true);
  }

  private static Map<String, TensorDescription> side(List<OpDef.ArgDef> parameters) {
    Map<String, TensorDescription> side = new LinkedHashMap<>();
    for (OpDef.ArgDef parameter : parameters) {
      String name = parameter.getName();
      side.put(name, new TensorDescription(parameter.getType(), Shape.unknown(), name));
    }
    return side;
  }

  static Signature read(Answer answer) {
    return new Signature(answer.text(), answer.text(), readSide(answer), readSide(answer), true);
  }

  /** A composite tensor, such as a ragged one, becomes {@code key/0}, {@code key/1} and so on. */
  private static Map<String, TensorDescription> readSide(Answer answer) {
    Map<String, TensorDescription> side = new LinkedHashMap<>();
    for (long left = answer.number(); left > 0; left--) {
      String key = answer.text();
      ValueType type = answer.valueType();
      List<Component> parts =
          answer.list(at -> new Component(at.text(), at.text(), at.valueType()));
      if (parts.isEmpty()) {
        side.put(key, new TensorDescription(type.dataType(), type.shape(), ""));
      } else if (parts.get(0).role().equals("0")) {
        for (Component part : parts) {
          side.put(
              key + "/" + part.role(),
              new TensorDescription(part.type().dataType(), Shape.unknown(), part.tensor()));
        }
      } else {
        DataType inGraph = parts.get(parts.size() / 2).type().dataType();
        DataType dataType = type.dataType() == DataType.DT_INVALID ? inGraph : type.dataType();
        List<String> names = parts.stream().map(Component::tensor).toList();
        side.put(key, new TensorDescription(dataType, type.shape(), names));
      }
    }
    return side;
  }

  private static String describe(String title, Map<String, TensorDescription> side) {
    StringBuilder text = new StringBuilder(side.isEmpty() ? "" : "\t" + title + ":\n");
    side.forEach(
        (name, tensor) -> {
          StringJoiner sizes = new StringJoiner(", ");
          for (int axis = 0; axis < tensor.shape.numDimensions(); axis++) {
            sizes.add(Long.toString(tensor.shape.get(axis)));
          }
          text.append("\t\t\"%s\": dtype=%s, shape=(%s)\n".formatted(name, tensor.dataType, sizes));
        });
    return text.toString();
  }
}
