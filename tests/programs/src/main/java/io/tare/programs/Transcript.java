package io.tare.programs;

import io.tare.Operand;
import io.tare.Result;
import io.tare.Tensor;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;
import org.tensorflow.ndarray.NdArray;

/** Prints what a program saw, in a form that doesn't depend on the last bits of a float. */
final class Transcript {
  private Transcript() {}

  static void print(String label, Object value) {
    System.out.println(label + ": " + describe(value));
  }

  /** Prints the kind of exception that an action throws. Messages are each engine's own. */
  static void attempt(String label, Runnable action) {
    try {
      action.run();
      print(label, "no exception");
    } catch (RuntimeException e) {
      print(label, e.getClass().getSimpleName());
    }
  }

  private static String describe(Object value) {
    if (value instanceof Operand<?> operand && operand.env().isEager()) {
      return describe(operand.asTensor());
    }
    if (value instanceof Result result) {
      Map<String, String> entries = new TreeMap<>();
      result.forEach(entry -> entries.put(entry.getKey(), describe(entry.getValue())));
      return entries.toString();
    }
    if (value instanceof Tensor tensor) {
      StringJoiner elements = new StringJoiner(" ", "{", "}");
      if (tensor.size() > 0) {
        ((NdArray<?>) tensor).scalars().forEach(at -> elements.add(describe(at.getObject())));
      }
      return tensor.dataType() + " " + tensor.shape() + " " + elements;
    }
    if (value instanceof Float || value instanceof Double) {
      return String.format(Locale.ROOT, "%.3f", ((Number) value).doubleValue() + 0.0);
    }
    return String.valueOf(value);
  }
}
