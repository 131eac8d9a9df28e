package io.tare.op.core;

import io.tare.EagerSession;
import io.tare.Operation;
import io.tare.Tensor;
import io.tare.internal.EagerConstants;
import io.tare.internal.TensorType;
import io.tare.op.Scope;
import io.tare.types.TBfloat16;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TFloat64;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TUint16;
import io.tare.types.TUint8;
import io.tare.types.family.TNumber;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;

/** The logic behind the overloads of {@link Constant}, which are generated. */
final class ConstantValues {
  private ConstantValues() {}

  /** A {@code Const} operation that holds a copy of {@code value}. */
  static Operation copy(Scope scope, Tensor value) {
    if (scope.env() instanceof EagerSession session) {
      return EagerConstants.copyOf(session, value);
    }
    return scope
        .opBuilder("Const", "Const")
        .setAttr("value", value)
        .setAttr("dtype", value.dataType())
        .build();
  }

  /** Like {@link #copy}, and closes {@code value}. */
  static Operation consume(Scope scope, Tensor value) {
    try (value) {
      return copy(scope, value);
    }
  }

  static <A> A requireData(@Nullable A data) {
    if (data == null) {
      throw new IllegalArgumentException("the data of a constant cannot be null");
    }
    return data;
  }

  /** A scalar that holds {@code number}, narrowed as a Java cast would. */
  static TNumber scalar(Class<? extends TNumber> type, Number number) {
    return switch (TensorType.of(type)) {
      case BFLOAT16 -> TBfloat16.scalarOf(number.floatValue());
      case FLOAT16 -> TFloat16.scalarOf(number.floatValue());
      case FLOAT32 -> TFloat32.scalarOf(number.floatValue());
      case FLOAT64 -> TFloat64.scalarOf(number.doubleValue());
      case INT32 -> TInt32.scalarOf(number.intValue());
      case INT64 -> TInt64.scalarOf(number.longValue());
      case UINT8 -> TUint8.scalarOf(number.byteValue());
      case UINT16 -> TUint16.scalarOf(number.shortValue());
      case BOOL, STRING ->
          throw new IllegalArgumentException(type.getSimpleName() + " is not a numeric type");
    };
  }

  /** A shape's sizes, with -1 for each that is unknown. */
  static long[] sizes(Shape shape) {
    if (shape.isUnknown()) {
      throw new IllegalArgumentException("a shape of unknown rank cannot be a constant");
    }
    return shape.asArray();
  }
}
