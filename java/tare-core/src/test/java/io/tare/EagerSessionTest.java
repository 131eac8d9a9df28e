package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.op.Ops;
import io.tare.proto.DataType;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class EagerSessionTest {
  @Test
  void opsRunAtOnceWithTheirAttributesAndLists() {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      Operand<TInt32> rows = tf.stack(List.of(tf.array(1, 2, 3), tf.array(4, 5, 6)));
      Operand<TFloat32> floats = tf.dtypes.cast(rows, TFloat32.class);
      assertEquals(Shape.of(2, 3), floats.shape());
      assertEquals(DataType.DT_FLOAT, floats.asOutput().dataType());
      Operation split = tf.unstack(floats, 2L).op();
      assertEquals(2, split.outputListLength("output"));
      assertEquals(5, split.<TFloat32>output(1).asTensor().getFloat(1));
    }
  }

  @Test
  void constantsOfEveryPrimitiveKeepTheirBits() {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      assertEquals(-7, tf.constant(-7).asTensor().getInt());
      assertEquals(-1L << 40, tf.constant(-1L << 40).asTensor().getLong());
      assertEquals(-0f, tf.constant(-0f).asTensor().getFloat());
      assertEquals(1e300, tf.constant(1e300).asTensor().getDouble());
      assertEquals((byte) 200, tf.constant((byte) 200).asTensor().getByte());
      assertTrue(tf.constant(true).asTensor().getBoolean());
      assertTrue(tf.constant(new boolean[] {false, true}).asTensor().getBoolean(1));
      assertEquals(3, tf.constant(new double[] {1, 2, 3}).asTensor().getDouble(2));
      assertEquals(Shape.of(0), tf.constant(new long[0]).shape());
      assertEquals("text", tf.constant("text").asTensor().getObject());
    }
  }

  @Test
  void laterOpsSeeWritesToATensorWhichItsSessionOwns() {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      for (int length : new int[] {1, 100}) {
        Operand<TInt32> original = tf.constant(new int[length]);
        Operand<TInt32> value = tf.identity(original);
        assertSame(value.asTensor(), value.asTensor());
        value.asTensor().setInt(5, 0);
        value.asTensor().close();
        assertEquals(-5, tf.math.neg(value).asTensor().getInt(0));
        assertEquals(0, original.asTensor().getInt(0));
      }
    }
  }

  @Test
  void closingTheSessionClosesItsValues() {
    EagerSession session = EagerSession.create();
    Operand<TInt32> value = Ops.create(session).constant(new int[100]);
    TInt32 tensor = value.asTensor();
    session.close();
    session.close();
    assertClosed(() -> tensor.getInt(0));
    assertClosed(value::asTensor);
    assertClosed(() -> Ops.create(session).constant(new int[100]));
    try (EagerSession other = EagerSession.create()) {
      assertClosed(() -> Ops.create(other).math.neg(value));
    }
  }

  @Test
  void aFailedOpNamesItselfAndLeavesTheSessionWorking() {
    try (EagerSession session = EagerSession.create();
        Increment model = new Increment()) {
      Ops tf = Ops.create(session);
      Class<IllegalArgumentException> bad = IllegalArgumentException.class;
      assertFails(bad, () -> tf.math.add(tf.array(1, 2), tf.array(1, 2, 3)), "Add");
      assertFails(bad, () -> tf.placeholder(TInt32.class), "only in a graph");
      assertFails(bad, () -> tf.identity(model.graph.outputOrThrow("sum")), "graph operation");
      assertEquals(3, tf.math.add(tf.constant(1), tf.constant(2)).asTensor().getInt());
    }
  }

  @Test
  void theDefaultSessionStaysOpen() {
    EagerSession session = EagerSession.getDefault();
    assertThrows(IllegalStateException.class, session::close);
    assertThrows(
        IllegalStateException.class, () -> EagerSession.initDefault(EagerSession.options()));
  }

  @Test
  void unreachableValuesAreFreedWhileTheSessionIsOpen() throws InterruptedException {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      long before = NativeMemory.stats().liveTensors();
      Operand<TInt32> count = tf.constant(0);
      for (int i = 0; i < 5000; i++) {
        count = tf.math.add(count, tf.constant(1));
      }
      Garbage.collectUntil(() -> NativeMemory.stats().liveTensors() <= before + 10);
      assertEquals(5000, count.asTensor().getInt());
    }
  }
}
