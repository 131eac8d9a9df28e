package io.tare.op;

import io.tare.Operand;
import io.tare.Output;
import io.tare.internal.TensorType;
import io.tare.proto.DataType;
import io.tare.types.family.TType;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;

/** Converts typed arguments to what an {@link io.tare.OperationBuilder} takes. */
public final class Operands {
  private Operands() {}

  /** The outputs that the operands stand for, in order. */
  public static Output<?>[] asOutputs(Iterable<? extends Operand<?>> inputs) {
    List<Output<?>> outputs = new ArrayList<>();
    inputs.forEach(input -> outputs.add(input.asOutput()));
    return outputs.toArray(Output<?>[]::new);
  }

  /**
   * The data type of a tensor type.
   *
   * @throws IllegalArgumentException for a family of types, such as {@code TNumber}
   */
  public static <T extends TType> DataType toDataType(Class<? extends T> type) {
    return TensorType.of(type).dataType();
  }

  /** The data types of tensor types, in order. */
  public static <T extends TType> DataType[] toDataTypes(Collection<Class<? extends T>> types) {
    return types.stream().map(Operands::toDataType).toArray(DataType[]::new);
  }
}
