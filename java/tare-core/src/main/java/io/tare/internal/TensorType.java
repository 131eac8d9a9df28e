package io.tare.internal;

import io.tare.proto.DataType;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TFloat64;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint16;
import io.tare.types.TUint8;
import io.tare.types.family.TType;
import org.jspecify.annotations.Nullable;

/** The data types that have a Java tensor type. */
public enum TensorType {
  FLOAT32(TFloat32.class, DataType.DT_FLOAT, 4),
  INT32(TInt32.class, DataType.DT_INT32, 4),
  INT64(TInt64.class, DataType.DT_INT64, 8),
  STRING(TString.class, DataType.DT_STRING, 0),
  BOOL(TBool.class, DataType.DT_BOOL, 1),
  UINT8(TUint8.class, DataType.DT_UINT8, 1),
  FLOAT64(TFloat64.class, DataType.DT_DOUBLE, 8),
  FLOAT16(TFloat16.class, DataType.DT_HALF, 2),
  BFLOAT16(TBfloat16.class, DataType.DT_BFLOAT16, 2),
  UINT16(TUint16.class, DataType.DT_UINT16, 2);

  private static final TensorType[] ALL = values();

  private final Class<? extends TType> type;
  private final DataType dataType;
  private final int width;

  TensorType(Class<? extends TType> type, DataType dataType, int width) {
    this.type = type;
    this.dataType = dataType;
    this.width = width;
  }

  /** Looks one up by its interface, which must not be a family such as {@code TNumber}. */
  public static TensorType of(Class<? extends TType> type) {
    for (TensorType each : ALL) {
      if (each.type == type) {
        return each;
      }
    }
    throw new IllegalArgumentException(
        type.getName() + " is not a tensor type; use one of io.tare.types, such as TFloat32");
  }

  /** Looks one up by its data type. */
  public static TensorType of(DataType dataType) {
    TensorType found = find(dataType);
    if (found == null) {
      throw missing(dataType);
    }
    return found;
  }

  /** The error for a data type that has no Java type. */
  public static IllegalArgumentException missing(DataType dataType) {
    return new IllegalArgumentException(
        dataType + " has no Java tensor type; cast the value to a type that has one");
  }

  static @Nullable TensorType find(DataType dataType) {
    for (TensorType each : ALL) {
      if (each.dataType == dataType) {
        return each;
      }
    }
    return null;
  }

  public Class<? extends TType> type() {
    return type;
  }

  public DataType dataType() {
    return dataType;
  }

  /** Bytes an element, or 0 if that varies. */
  int width() {
    return width;
  }
}
