package io.tare.op.internal;

import io.tare.Operation;
import io.tare.Output;
import io.tare.internal.TensorType;
import io.tare.proto.DataType;
import io.tare.types.family.TType;
import java.util.Iterator;
import java.util.List;

/** Converts between the lists of the op classes and the arrays of operations and builders. */
public final class Lists {
  private Lists() {}

  public static long[] toLongs(List<Long> values) {
    return values.stream().mapToLong(Long::longValue).toArray();
  }

  public static float[] toFloats(List<Float> values) {
    float[] array = new float[values.size()];
    int index = 0;
    for (float value : values) {
      array[index++] = value;
    }
    return array;
  }

  public static boolean[] toBooleans(List<Boolean> values) {
    boolean[] array = new boolean[values.size()];
    int index = 0;
    for (boolean value : values) {
      array[index++] = value;
    }
    return array;
  }

  public static DataType[] toDataTypes(List<? extends Class<? extends TType>> types) {
    return types.stream().map(type -> TensorType.of(type).dataType()).toArray(DataType[]::new);
  }

  /** The outputs of the list called {@code name}, which starts at output {@code first}. */
  @SuppressWarnings("unchecked") // The op's declaration fixes the outputs' type.
  public static <O extends Output<?>> List<O> outputs(Operation operation, int first, String name) {
    return (List<O>) List.of(operation.outputList(first, operation.outputListLength(name)));
  }

  /** Iterates over outputs as operands. */
  @SuppressWarnings("unchecked") // An iterator only hands elements out, so widening them is safe.
  public static <O> Iterator<O> operands(List<? extends Output<?>> outputs) {
    return (Iterator<O>) outputs.iterator();
  }
}
