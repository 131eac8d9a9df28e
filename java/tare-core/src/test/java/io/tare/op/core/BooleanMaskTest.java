package io.tare.op.core;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.op.Ops;
import io.tare.types.TBool;
import io.tare.types.TInt32;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.StdArrays;

final class BooleanMaskTest {
  @Test
  void aMaskOfSeveralDimensionsTakesItsUpdatesInRowMajorOrder() {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TBool> mask = tf.constant(new boolean[][] {{false, true}, {true, false}});
      Operand<TInt32> updated =
          tf.booleanMaskUpdate(tf.constant(new int[2][2]), mask, tf.array(7, 8));
      assertArrayEquals(new int[][] {{0, 7}, {8, 0}}, StdArrays.array2dCopyOf(updated.asTensor()));
    }
  }

  @Test
  void aMaskOnALaterAxisUpdatesEveryRow() {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TInt32> updated =
          tf.booleanMaskUpdate(
              tf.constant(new int[2][2]),
              tf.array(false, true),
              tf.constant(7),
              BooleanMaskUpdate.axis(1));
      assertArrayEquals(new int[][] {{0, 7}, {0, 7}}, StdArrays.array2dCopyOf(updated.asTensor()));
    }
  }

  @Test
  void theMaskedTensorsRankNeedNotBeKnown() {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TInt32 input = TInt32.vectorOf(1, 2, 3)) {
      Ops tf = Ops.create(graph);
      Operand<TInt32> x = tf.placeholder(TInt32.class);
      Operand<TInt32> kept = tf.booleanMask(x, tf.array(true, false, true));
      try (Result result = session.runner().feed(x, input).fetch(kept).run()) {
        assertArrayEquals(new int[] {1, 3}, StdArrays.array1dCopyOf((TInt32) result.get(0)));
      }
    }
  }
}
