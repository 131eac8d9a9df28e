package io.tare.op;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.op.core.Max;
import io.tare.op.core.Split;
import io.tare.op.core.Squeeze;
import io.tare.op.math.Add;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.family.TNumber;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;

/** Runs one generated class of each kind. */
class OpClassesTest {
  @AutoClose private final EagerSession session = EagerSession.create();
  private final Ops tf = Ops.create(session);

  @Test
  void anOptionSetsItsAttributeAndTheLastOneWins() {
    Operand<TInt32> row = tf.array(1, 5);
    Operand<TInt32> axis = tf.constant(0);
    assertEquals(Shape.scalar(), tf.max(row, axis).shape());
    assertEquals(Shape.of(1), tf.max(row, axis, Max.keepDims(true)).shape());
    assertEquals(
        Shape.scalar(), tf.max(row, axis, Max.keepDims(true), Max.keepDims(false)).shape());
  }

  @Test
  void aListOptionTakesVarargsOrAList() {
    Operand<TInt32> cube = tf.constant(new int[][][] {{{7}}});
    assertEquals(Shape.of(1), tf.squeeze(cube, Squeeze.axis(0L, 2L)).shape());
    assertEquals(Shape.of(1, 1), tf.squeeze(cube, Squeeze.axis(List.of(1L))).shape());
  }

  @Test
  void aTypeWithADefaultMayBeLeftOut() {
    assertEquals(TInt32.class, tf.shape(tf.array(1f)).type());
    assertEquals(TInt64.class, tf.shape(tf.array(1f), TInt64.class).type());
  }

  @Test
  void aFamilyOfTypesIsNotAType() {
    assertThrows(IllegalArgumentException.class, () -> tf.shape(tf.array(1f), TNumber.class));
  }

  @Test
  void aListOfOutputsIsIterableAndFeedsAListInput() {
    Split<TInt32> halves = tf.split(tf.constant(0), tf.array(1, 2, 3, 4), 2L);
    List<Operand<TInt32>> swapped = new ArrayList<>();
    halves.forEach(half -> swapped.add(0, half));
    TInt32 joined = tf.concat(swapped, tf.constant(0)).asTensor();
    assertArrayEquals(new int[] {3, 4, 1, 2}, StdArrays.array1dCopyOf(joined));
  }

  @Test
  void aClassViewsOnlyOperationsOfItsType() {
    try (Graph graph = new Graph()) {
      Ops builder = Ops.create(graph);
      Operand<TInt32> one = builder.constant(1);
      Add<TInt32> sum = builder.withName("sum").math.add(one, one);
      assertEquals(sum, new Add<TInt32>(graph.operation("sum")));
      assertEquals("<Add 'sum'>", sum.toString());
      assertThrows(IllegalArgumentException.class, () -> new Add<TInt32>(one.op()));
    }
  }
}
