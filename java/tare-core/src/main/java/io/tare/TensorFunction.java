package io.tare;

import java.util.Collections;
import java.util.Map;

/** Something that is called with named tensors, and returns named tensors. */
public interface TensorFunction {
  /** Returns the names, types and shapes of its inputs and outputs. */
  Signature signature();

  /**
   * Calls the function. The caller still owns and closes the arguments.
   *
   * @param arguments tensors by the signature's input names; an input that no output needs may be
   *     left out
   * @return tensors by the signature's output names, which the caller closes
   * @throws IllegalArgumentException if an input is missing or doesn't fit
   */
  Result call(Map<String, Tensor> arguments);

  /**
   * Calls a function that has one input and one output.
   *
   * @return the output, which the caller closes
   * @throws IllegalArgumentException if the function has any other number of either
   */
  default Tensor call(Tensor tensor) {
    Signature signature = signature();
    if (signature.inputNames().size() != 1 || signature.outputNames().size() != 1) {
      throw new IllegalArgumentException(
          "call(Tensor) needs one input and one output, but signature '%s' takes %s and gives %s;"
                  .formatted(signature.key(), signature.inputNames(), signature.outputNames())
              + " use call(Map)");
    }
    return call(Collections.singletonMap(signature.inputNames().iterator().next(), tensor)).get(0);
  }

  /**
   * Finds the tensor that a description names.
   *
   * @param name the signature's name for it, and {@code prefix} its side, both for messages
   * @throws IllegalArgumentException if the graph lacks it, or has another type or shape for it
   */
  static Operand<?> validateDescription(
      Signature.TensorDescription description, Graph graph, String name, String prefix) {
    Output<?> found = graph.output(description.name);
    String subject = "%s '%s' is '%s'".formatted(prefix, name, description.name);
    if (found == null) {
      throw new IllegalArgumentException(subject + ", which the graph lacks");
    }
    boolean fits =
        found.dataType() == description.dataType
            && (description.isSparse() || found.shape().isCompatibleWith(description.shape));
    if (!fits) {
      throw new IllegalArgumentException(
          "%s, which is %s %s in the graph, but %s %s in the signature"
              .formatted(
                  subject,
                  found.dataType(),
                  found.shape(),
                  description.dataType,
                  description.shape));
    }
    return found;
  }
}
