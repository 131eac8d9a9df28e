package io.tare.op.core;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.Tensor;
import io.tare.op.Ops;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint8;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffers;

class ConstantTest {
  private static final Shape SCALAR = Shape.scalar();
  private static final Shape PAIR = Shape.of(2);

  @AutoClose private final EagerSession eager = EagerSession.create();

  /** Checks an operand's value, both eagerly and in a graph. */
  private void assertGives(Function<Ops, Operand<?>> make, Shape shape, Object... values) {
    assertHolds(make.apply(Ops.create(eager)).asTensor(), shape, values);
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        Result result = session.runner().fetch(make.apply(Ops.create(graph))).run()) {
      assertHolds(result.get(0), shape, values);
    }
  }

  private static void assertHolds(Tensor tensor, Shape shape, Object[] values) {
    assertEquals(shape, tensor.shape());
    List<Object> actual = new ArrayList<>();
    if (shape.isScalar()) {
      actual.add(((NdArray<?>) tensor).getObject());
    } else if (shape.size() > 0) {
      ((NdArray<?>) tensor).scalars().forEach(scalar -> actual.add(scalar.getObject()));
    }
    assertEquals(List.of(values), actual);
  }

  @Test
  void aScalarKeepsItsJavaType() {
    assertGives(tf -> tf.constant(-1), SCALAR, -1);
    assertGives(tf -> tf.constant(Long.MIN_VALUE), SCALAR, Long.MIN_VALUE);
    assertGives(tf -> tf.constant(-0.5f), SCALAR, -0.5f);
    assertGives(tf -> tf.constant(0.1), SCALAR, 0.1);
    assertGives(tf -> tf.constant(true), SCALAR, true);
    assertGives(tf -> tf.constant((byte) 200), SCALAR, (byte) 200);
    assertGives(tf -> tf.constant("né"), SCALAR, "né");
  }

  @Test
  void aVectorKeepsItsJavaType() {
    assertGives(tf -> tf.array(1, 2), PAIR, 1, 2);
    assertGives(tf -> tf.array(1L, 2L), PAIR, 1L, 2L);
    assertGives(tf -> tf.array(1f, 2f), PAIR, 1f, 2f);
    assertGives(tf -> tf.array(1.0, 2.0), PAIR, 1.0, 2.0);
    assertGives(tf -> tf.array(true, false), PAIR, true, false);
    assertGives(tf -> tf.constant(new byte[] {1, -2}), PAIR, (byte) 1, (byte) -2);
    assertGives(tf -> tf.array("a", ""), PAIR, "a", "");
  }

  @Test
  void aVectorMayBeEmpty() {
    assertGives(tf -> tf.constant(new int[0]), Shape.of(0));
    assertGives(tf -> tf.array(new String[0]), Shape.of(0));
    assertGives(tf -> tf.constant(Shape.scalar()), Shape.of(0));
  }

  @Test
  void nestedArraysAreCopiedRowByRow() {
    assertGives(tf -> tf.constant(new int[][] {{1, 2}, {3, 4}}), Shape.of(2, 2), 1, 2, 3, 4);
    assertGives(
        tf -> tf.constant(new boolean[][][][][][] {{{{{{true}}}}}}),
        Shape.of(1, 1, 1, 1, 1, 1),
        true);
    assertGives(
        tf -> Constant.tensorOf(tf.scope(), new String[][] {{"a", "b"}}), Shape.of(1, 2), "a", "b");
  }

  @Test
  void buffersNdArraysAndShapesAreCopied() {
    assertGives(tf -> tf.constant(PAIR, DataBuffers.of(1f, 2f)), PAIR, 1f, 2f);
    assertGives(tf -> tf.constant(NdArrays.vectorOf(1L, 2L)), PAIR, 1L, 2L);
    assertGives(tf -> tf.constant(Shape.of(-1, 3)), PAIR, -1L, 3L);
    assertGives(
        tf -> tf.constant(TBool.class, PAIR, DataBuffers.of((byte) 1, (byte) 0)),
        PAIR,
        true,
        false);
  }

  @Test
  void aNumberIsNarrowedToTheWantedType() {
    assertGives(tf -> tf.constant(TUint8.class, 300.7), SCALAR, (byte) 44);
    assertGives(tf -> tf.constant(TFloat16.class, 300.7), SCALAR, 300.75f);
    assertGives(tf -> tf.constant(TBfloat16.class, 2), SCALAR, 2f);
    assertGives(tf -> tf.constantOfSameType(tf.constant(1L), 2.9), SCALAR, 2L);
  }

  @Test
  void stringsAreEncodedWithTheGivenCharset() {
    TString latin = Ops.create(eager).constant(ISO_8859_1, "é").asTensor();
    assertArrayEquals(new byte[] {(byte) 0xe9}, latin.asBytes().getObject());
  }

  @Test
  void aConstantIgnoresLaterWritesToItsTensorAndOutlivesIt() {
    assertGives(
        tf -> {
          try (TInt32 tensor = TInt32.scalarOf(1)) {
            Constant<TInt32> constant = tf.constantOf(tensor);
            tensor.setInt(2);
            return constant;
          }
        },
        SCALAR,
        1);
  }

  @Test
  void dataWithoutADefiniteShapeIsRefused() {
    Ops tf = Ops.create(eager);
    assertThrows(IllegalArgumentException.class, () -> tf.constant(new int[][] {{1}, {2, 3}}));
    assertThrows(IllegalArgumentException.class, () -> tf.constant(Shape.unknown()));
    assertThrows(IllegalArgumentException.class, () -> tf.array((int[]) null));
    assertThrows(IllegalArgumentException.class, () -> tf.array((String[]) null));
  }

  @Test
  void zerosFillsWithEachTypesZero() {
    assertGives(tf -> tf.zeros(tf.array(2), TFloat32.class), PAIR, 0f, 0f);
    assertGives(tf -> tf.zeros(tf.array(2L), TBool.class), PAIR, false, false);
    assertGives(tf -> tf.zeros(tf.array(2), TString.class), PAIR, "", "");
  }

  @Test
  void onesFillsWithEachTypesOneAndRefusesStrings() {
    assertGives(tf -> tf.ones(tf.array(2), TInt64.class), PAIR, 1L, 1L);
    assertGives(tf -> tf.ones(tf.array(2), TBool.class), PAIR, true, true);
    Ops tf = Ops.create(eager);
    assertThrows(IllegalArgumentException.class, () -> tf.ones(tf.array(2), TString.class));
  }
}
