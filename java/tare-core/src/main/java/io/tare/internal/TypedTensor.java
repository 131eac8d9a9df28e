package io.tare.internal;

import io.tare.RawTensor;
import io.tare.proto.DataType;
import io.tare.types.family.TType;

/** What the tensors of every type do alike. */
interface TypedTensor extends TType {
  TensorMemory memory();

  @Override
  default Class<? extends TType> type() {
    return TensorType.of(dataType()).type();
  }

  @Override
  default DataType dataType() {
    return memory().dataType();
  }

  @Override
  default long numBytes() {
    return memory().numBytes();
  }

  @Override
  default RawTensor asRawTensor() {
    return memory().asRawTensor();
  }

  @Override
  default void close() {
    memory().close();
  }
}
