package io.tare.programs;

import static io.tare.programs.Transcript.attempt;
import static io.tare.programs.Transcript.print;

import io.tare.EagerSession;
import io.tare.Operand;
import io.tare.op.Ops;
import io.tare.op.core.BooleanMask;
import io.tare.op.core.BooleanMaskUpdate;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import java.util.Arrays;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.ndarray.index.Indices;

/** Post-processes a result with index slices, masks, shape arithmetic and half types. */
public final class Slicing {
  private Slicing() {}

  public static void main(String[] args) {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TInt32> x =
          tf.reshape(
              tf.range(tf.constant(0), tf.constant(12), tf.constant(1)), tf.array(2, 3, 1, 2));
      slices(tf, x);
      masks(tf, x);
      shapes(tf, x);
      halves(tf);
    }
  }

  private static void slices(Ops tf, Operand<TInt32> x) {
    print("point", tf.stridedSlice(x, Indices.at(-1), Indices.at(1, true)));
    print("range", tf.stridedSlice(x, Indices.all(), Indices.slice(1L, null), Indices.newAxis()));
    print("ellipsis", tf.stridedSlice(x, Indices.ellipsis(), Indices.flip()));
    print("steps", tf.stridedSlice(x, Indices.odd(), Indices.even()));
    attempt("a list", () -> tf.stridedSlice(x, Indices.seq(1, 0)));
    attempt("two ellipses", () -> tf.stridedSlice(x, Indices.ellipsis(), Indices.ellipsis()));
  }

  private static void masks(Ops tf, Operand<TInt32> x) {
    Operand<TBool> rows = tf.array(false, true);
    Operand<TBool> columns = tf.array(true, false, true);
    Operand<TBool> both = tf.constant(new boolean[][] {{true, false, false}, {false, true, true}});
    print("rows", tf.booleanMask(x, rows));
    print("columns", tf.booleanMask(x, columns, BooleanMask.axis(1)));
    print("last axis", tf.booleanMask(x, rows, BooleanMask.axis(-1)));
    print("both", tf.booleanMask(x, both));
    print("none", tf.booleanMask(x, tf.array(false, false)));
    attempt("a scalar mask", () -> tf.booleanMask(x, tf.constant(true)));
    attempt("a mask that doesn't fit", () -> tf.booleanMask(x, columns));
    print("rows set", tf.booleanMaskUpdate(x, rows, tf.constant(-1)));
    Operand<TInt32> first = tf.stridedSlice(x, Indices.at(0, true));
    print(
        "columns set",
        tf.booleanMaskUpdate(first, columns, tf.array(-1, -2), BooleanMaskUpdate.axis(1)));
    print(
        "rows negated",
        tf.booleanMaskUpdate(
            x, rows, tf.math.neg(tf.booleanMask(x, rows)), BooleanMaskUpdate.broadcast(false)));
  }

  private static void shapes(Ops tf, Operand<TInt32> x) {
    var shape = tf.shape(x);
    var wide = tf.shape(x, TInt64.class);
    print("flatten", tf.shape.flatten(x));
    print("flatten a shape", tf.shape.flatten(wide, TInt64.class));
    print("size", tf.shape.size(shape));
    print("one size", tf.shape.size(shape, tf.constant(1)));
    print("an operand's size", tf.shape.size(x, tf.constant(3L), TInt64.class));
    print("rank", tf.shape.numDimensions(shape));
    print("reduceDims", tf.shape.reduceDims(x, tf.constant(1)));
    for (int axis : new int[] {0, 2, 3, -2}) {
      print("reduceDims at " + axis, tf.shape.reduceDims(shape, tf.constant(axis)));
    }
    print("squeeze", tf.shape.squeeze(shape));
    print("head", tf.shape.head(wide, TInt64.class));
    print("tail", tf.shape.tail(shape));
    print("take", tf.shape.take(shape, tf.constant(2)));
    print("takeLast", tf.shape.takeLast(shape, tf.constant(3)));
    print("prepend", tf.shape.prepend(shape, 7));
    print("append", tf.shape.append(wide, 7L));
    print("prepend a shape", tf.shape.prepend(shape, tf.array(8, 9)));
    print("append a shape", tf.shape.append(shape, tf.array(8, 9)));
  }

  private static void halves(Ops tf) {
    float[] values = {0.1f, -1000.7f, 65504f, 1e-3f};
    try (TFloat16 half = TFloat16.vectorOf(values);
        TBfloat16 brain = TBfloat16.tensorOf(NdArrays.vectorOf(values))) {
      print("float16", tf.dtypes.cast(tf.constantOf(half), TFloat32.class));
      print("bfloat16", Arrays.toString(StdArrays.array1dCopyOf(brain)));
    }
  }
}
