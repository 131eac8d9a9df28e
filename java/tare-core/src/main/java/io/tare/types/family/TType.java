package io.tare.types.family;

import io.tare.Tensor;

/** A tensor whose element type is known to the compiler, such as {@link io.tare.types.TFloat32}. */
public interface TType extends Tensor {
  /** Returns the interface that stands for this tensor's element type. */
  Class<? extends TType> type();
}
