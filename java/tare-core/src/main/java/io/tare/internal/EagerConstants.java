package io.tare.internal;

import io.tare.EagerSession;
import io.tare.Operation;
import io.tare.Tensor;
import io.tare.proto.DataType;
import java.lang.ref.Reference;

/** Makes an eager {@code Const} operation in one native call. Its value is output 0. */
public final class EagerConstants {
  private EagerConstants() {}

  /** An int32 scalar. */
  public static Operation of(EagerSession session, int value) {
    return scalar(session, DataType.DT_INT32_VALUE, value);
  }

  /** An int64 scalar. */
  public static Operation of(EagerSession session, long value) {
    return scalar(session, DataType.DT_INT64_VALUE, value);
  }

  /** A float scalar. */
  public static Operation of(EagerSession session, float value) {
    return scalar(session, DataType.DT_FLOAT_VALUE, Float.floatToRawIntBits(value));
  }

  /** A double scalar. */
  public static Operation of(EagerSession session, double value) {
    return scalar(session, DataType.DT_DOUBLE_VALUE, Double.doubleToRawLongBits(value));
  }

  /** A bool scalar. */
  public static Operation of(EagerSession session, boolean value) {
    return scalar(session, DataType.DT_BOOL_VALUE, value ? 1 : 0);
  }

  /** A uint8 scalar. */
  public static Operation of(EagerSession session, byte value) {
    return scalar(session, DataType.DT_UINT8_VALUE, value);
  }

  /** An int32 vector. */
  public static Operation of(EagerSession session, int[] values) {
    return vector(session, DataType.DT_INT32_VALUE, values, values.length);
  }

  /** An int64 vector. */
  public static Operation of(EagerSession session, long[] values) {
    return vector(session, DataType.DT_INT64_VALUE, values, values.length);
  }

  /** A float vector. */
  public static Operation of(EagerSession session, float[] values) {
    return vector(session, DataType.DT_FLOAT_VALUE, values, values.length);
  }

  /** A double vector. */
  public static Operation of(EagerSession session, double[] values) {
    return vector(session, DataType.DT_DOUBLE_VALUE, values, values.length);
  }

  /** A bool vector. */
  public static Operation of(EagerSession session, boolean[] values) {
    return vector(session, DataType.DT_BOOL_VALUE, values, values.length);
  }

  /** A uint8 vector. */
  public static Operation of(EagerSession session, byte[] values) {
    return vector(session, DataType.DT_UINT8_VALUE, values, values.length);
  }

  /** A copy of a tensor, which the caller still owns. */
  public static Operation copyOf(EagerSession session, Tensor tensor) {
    TensorMemory memory = TensorMemory.of(tensor);
    try {
      long copy = Native.tensorCopy(Bridge.get().claim(session).handle(), memory.handle());
      return Bridge.get().eagerConstant(session, copy);
    } finally {
      Reference.reachabilityFence(memory);
    }
  }

  private static Operation scalar(EagerSession session, int dataType, long bits) {
    return Bridge.get().eagerConstant(session, Native.tensorOfScalar(dataType, bits));
  }

  private static Operation vector(EagerSession session, int dataType, Object array, int length) {
    long eager = Bridge.get().claim(session).handle();
    long vector = Native.tensorOfArray(eager, dataType, array, length);
    return Bridge.get().eagerConstant(session, vector);
  }
}
