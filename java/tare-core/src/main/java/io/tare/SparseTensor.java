package io.tare;

import io.tare.internal.SparseTensors;
import io.tare.types.TInt64;
import io.tare.types.family.TType;

/**
 * A tensor that stores only some of its elements, with their coordinates. The others are zero,
 * false or the empty string.
 *
 * <p>A signature takes one for a sparse input, and gives one for a sparse output. A {@link
 * Session.Runner} is fed its three parts instead.
 */
public interface SparseTensor<T extends TType> extends Tensor {
  /**
   * Makes a sparse tensor on the memory of three dense ones, without copying. Close it and close
   * them, in any order: each stays usable until it is closed itself.
   *
   * @param indices a row of coordinates for each value; reading an element in Java needs the rows
   *     in row-major order
   * @param values a vector of the stored elements
   * @param denseShape a vector of the whole tensor's dimensions
   * @throws IllegalArgumentException if the three shapes don't fit together
   */
  static <T extends TType> SparseTensor<T> of(TInt64 indices, T values, TInt64 denseShape) {
    return SparseTensors.of(indices, values, denseShape);
  }

  /** Returns the coordinates of the stored elements. They are closed with this tensor. */
  TInt64 indices();

  /** Returns the stored elements. They are closed with this tensor. */
  T values();

  /** Returns the dimensions. They are closed with this tensor. */
  TInt64 denseShape();

  /** Returns this same tensor as its element type, through which any element can be read. */
  @SuppressWarnings("unchecked") // A sparse tensor implements the type of its values.
  default T asTypedTensor() {
    return (T) this;
  }

  /** Throws {@link UnsupportedOperationException}, because its memory is in three parts. */
  @Override
  default RawTensor asRawTensor() {
    throw new UnsupportedOperationException(
        "a sparse tensor is not one block of memory; use its indices(), values() and denseShape()");
  }
}
