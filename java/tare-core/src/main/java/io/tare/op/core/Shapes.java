package io.tare.op.core;

import io.tare.Operand;
import io.tare.op.Scope;
import io.tare.op.dtypes.Cast;
import io.tare.op.math.FloorMod;
import io.tare.op.math.NotEqual;
import io.tare.op.math.Sub;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.family.TNumber;
import io.tare.types.family.TType;
import java.util.List;

/**
 * Arithmetic on shapes that are known only at run time, behind {@code tf.shape}. A shape is a
 * vector of sizes; {@code type} is theirs, and is {@link TInt32} where it is left out.
 */
public final class Shapes {
  private Shapes() {}

  /** The operand's elements, as a vector. */
  public static <T extends TType> Operand<T> flatten(Scope scope, Operand<T> operand) {
    return flatten(scope, operand, TInt32.class);
  }

  /** The operand's elements, as a vector. */
  public static <T extends TType, U extends TNumber> Operand<T> flatten(
      Scope scope, Operand<T> operand, Class<U> type) {
    return Reshape.create(scope, operand, flatten(scope, Shape.create(scope, operand, type), type));
  }

  /** The shape of a vector with as many elements. */
  public static Operand<TInt32> flatten(Scope scope, Shape<TInt32> shape) {
    return flatten(scope, shape, TInt32.class);
  }

  /** The shape of a vector with as many elements. */
  public static <U extends TNumber> Operand<U> flatten(Scope scope, Shape<U> shape, Class<U> type) {
    return product(scope, shape, true);
  }

  /** How many elements a tensor of this shape has. */
  public static Operand<TInt32> size(Scope scope, Shape<TInt32> shape) {
    return size(scope, shape, TInt32.class);
  }

  /** How many elements a tensor of this shape has. */
  public static <U extends TNumber> Operand<U> size(Scope scope, Shape<U> shape, Class<U> type) {
    return product(scope, shape, false);
  }

  /** One of the shape's sizes, as a vector. */
  public static Operand<TInt32> size(Scope scope, Shape<TInt32> shape, Operand<TInt32> dim) {
    return size(scope, shape, dim, TInt32.class);
  }

  /** One of the shape's sizes, as a vector. */
  public static <U extends TNumber> Operand<U> size(
      Scope scope, Shape<U> shape, Operand<U> dim, Class<U> type) {
    return Slice.create(scope, shape, vector(scope, dim), vector(scope, 1, type));
  }

  /** One of the operand's sizes, as a vector. */
  public static <T extends TType> Operand<TInt32> size(
      Scope scope, Operand<T> input, Operand<TInt32> dim) {
    return size(scope, input, dim, TInt32.class);
  }

  /** One of the operand's sizes, as a vector. */
  public static <T extends TType, U extends TNumber> Operand<U> size(
      Scope scope, Operand<T> input, Operand<U> dim, Class<U> type) {
    return size(scope, Shape.create(scope, input, type), dim, type);
  }

  /** How many sizes the shape has. */
  public static Operand<TInt32> numDimensions(Scope scope, Shape<TInt32> shape) {
    return numDimensions(scope, shape, TInt32.class);
  }

  /** How many sizes the shape has. */
  public static <U extends TNumber> Operand<U> numDimensions(
      Scope scope, Shape<U> shape, Class<U> type) {
    return Size.create(scope, shape, type);
  }

  /** The operand, with its dimensions from {@code axis} on merged into one. */
  public static <T extends TType> Operand<T> reduceDims(
      Scope scope, Operand<T> operand, Operand<TInt32> axis) {
    return reduceDims(scope, operand, axis, TInt32.class);
  }

  /** The operand, with its dimensions from {@code axis} on merged into one. */
  public static <T extends TType, U extends TNumber> Operand<T> reduceDims(
      Scope scope, Operand<T> operand, Operand<U> axis, Class<U> type) {
    Shape<U> shape = Shape.create(scope, operand, type);
    return Reshape.create(scope, operand, reduceDims(scope, shape, axis, type));
  }

  /** The shape, with its sizes from {@code axis} on multiplied into one. */
  public static Operand<TInt32> reduceDims(Scope scope, Shape<TInt32> shape, Operand<TInt32> axis) {
    return reduceDims(scope, shape, axis, TInt32.class);
  }

  /** The shape, with its sizes from {@code axis} on multiplied into one. */
  public static <U extends TNumber> Operand<U> reduceDims(
      Scope scope, Shape<U> shape, Operand<U> axis, Class<U> type) {
    Operand<U> kept = FloorMod.create(scope, axis, numDimensions(scope, shape, type));
    Operand<U> merged = product(scope, from(scope, shape, kept, type), true);
    return append(scope, take(scope, shape, kept, type), merged);
  }

  /** The shape's sizes other than 1, as a matrix of one column. */
  public static Operand<TInt32> squeeze(Scope scope, Shape<TInt32> shape) {
    return squeeze(scope, shape, TInt32.class);
  }

  /** The shape's sizes other than 1, as a matrix of one column. */
  public static <U extends TNumber> Operand<U> squeeze(Scope scope, Shape<U> shape, Class<U> type) {
    Operand<TInt64> kept =
        Where.create(scope, NotEqual.create(scope, shape, vector(scope, 1, type)));
    return Gather.create(scope, shape, kept, Constant.scalarOf(scope, 0));
  }

  /** The first size, as a vector. */
  public static Operand<TInt32> head(Scope scope, Shape<TInt32> shape) {
    return head(scope, shape, TInt32.class);
  }

  /** The first size, as a vector. */
  public static <U extends TNumber> Operand<U> head(Scope scope, Shape<U> shape, Class<U> type) {
    return take(scope, shape, vector(scope, 1, type), type);
  }

  /** The last size, as a vector. */
  public static Operand<TInt32> tail(Scope scope, Shape<TInt32> shape) {
    return tail(scope, shape, TInt32.class);
  }

  /** The last size, as a vector. */
  public static <U extends TNumber> Operand<U> tail(Scope scope, Shape<U> shape, Class<U> type) {
    return takeLast(scope, shape, vector(scope, 1, type), type);
  }

  /** The first {@code n} sizes. */
  public static Operand<TInt32> take(Scope scope, Shape<TInt32> shape, Operand<TInt32> n) {
    return take(scope, shape, n, TInt32.class);
  }

  /** The first {@code n} sizes. */
  public static <U extends TNumber> Operand<U> take(
      Scope scope, Shape<U> shape, Operand<U> n, Class<U> type) {
    return Slice.create(scope, shape, vector(scope, 0, type), vector(scope, n));
  }

  /** The last {@code n} sizes. */
  public static Operand<TInt32> takeLast(Scope scope, Shape<TInt32> shape, Operand<TInt32> n) {
    return takeLast(scope, shape, n, TInt32.class);
  }

  /** The last {@code n} sizes. */
  public static <U extends TNumber> Operand<U> takeLast(
      Scope scope, Shape<U> shape, Operand<U> n, Class<U> type) {
    return from(scope, shape, Sub.create(scope, numDimensions(scope, shape, type), n), type);
  }

  /** A size, then the shape. */
  public static Operand<TInt32> prepend(Scope scope, Shape<TInt32> shape, int firstDimension) {
    return prepend(scope, shape, Constant.arrayOf(scope, firstDimension));
  }

  /** A size, then the shape. */
  public static Operand<TInt64> prepend(Scope scope, Shape<TInt64> shape, long firstDimension) {
    return prepend(scope, shape, Constant.arrayOf(scope, firstDimension));
  }

  /** The second shape, then the first. */
  public static <T extends TNumber> Operand<T> prepend(
      Scope scope, Operand<T> shape, Operand<T> shapeToPrepend) {
    return append(scope, shapeToPrepend, shape);
  }

  /** The shape, then a size. */
  public static Operand<TInt32> append(Scope scope, Shape<TInt32> shape, int lastDimension) {
    return append(scope, shape, Constant.arrayOf(scope, lastDimension));
  }

  /** The shape, then a size. */
  public static Operand<TInt64> append(Scope scope, Shape<TInt64> shape, long lastDimension) {
    return append(scope, shape, Constant.arrayOf(scope, lastDimension));
  }

  /** The first shape, then the second. */
  public static <T extends TNumber> Operand<T> append(
      Scope scope, Operand<T> shape, Operand<T> shapeToAppend) {
    return Concat.create(scope, List.of(shape, shapeToAppend), Constant.scalarOf(scope, 0));
  }

  private static <U extends TNumber> Operand<U> from(
      Scope scope, Operand<U> sizes, Operand<U> first, Class<U> type) {
    return Slice.create(scope, sizes, vector(scope, first), vector(scope, -1, type));
  }

  private static <U extends TNumber> Operand<U> product(
      Scope scope, Operand<U> sizes, boolean asVector) {
    return Prod.create(scope, sizes, Constant.scalarOf(scope, 0), Prod.keepDims(asVector));
  }

  private static <U extends TNumber> Operand<U> vector(Scope scope, int value, Class<U> type) {
    return Cast.create(scope, Constant.arrayOf(scope, value), type);
  }

  private static <U extends TNumber> Operand<U> vector(Scope scope, Operand<U> value) {
    return Reshape.create(scope, value, Constant.arrayOf(scope, 1));
  }
}
