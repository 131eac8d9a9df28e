package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TString;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;
import org.tensorflow.ndarray.buffer.ShortDataBuffer;
import org.tensorflow.ndarray.buffer.layout.DataLayouts;
import org.tensorflow.ndarray.buffer.layout.FloatDataLayout;

/** Data on its way into and out of tensors. */
@DetectLeaks
final class CopiesTest {
  @Test
  void stringsOutliveTheTensorsAndSessionsThatSharedThemAndAreFreedOnce() {
    String payload = "é".repeat(50_000);
    for (int round = 0; round < 50; round++) {
      long before = NativeMemory.stats().liveBytes();
      Result result;
      try (Graph graph = new Graph();
          Session session = new Session(graph);
          TString input = TString.vectorOf(payload, "", "short")) {
        Ops tf = Ops.create(graph);
        Operand<TString> fed = tf.placeholder(TString.class);
        result =
            session
                .runner()
                .feed(fed, input)
                .fetch(fed)
                .fetch(tf.identity(fed))
                .fetch(tf.reshape(tf.constantOf(input), tf.array(3)))
                .run();
      }
      for (int i = 0; i < result.size(); i++) {
        assertTrue(NativeMemory.stats().liveBytes() >= 100_000);
        try (TString output = (TString) result.get(i)) {
          assertEquals(payload, output.getObject(0));
          assertEquals("short", output.getObject(2));
        }
      }
      result.close();
      assertTrue(NativeMemory.stats().liveBytes() <= before);
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anyStringPassesThroughIdentityAndIsFreedWhicheverEndClosesFirst(boolean inputFirst) {
    byte[][] items = {
      {}, {'a', 0, 'b'}, "\uD83D\uDE00".getBytes(UTF_8), {(byte) 0xC3, 0x28}, new byte[1 << 20]
    };
    new Random(1).nextBytes(items[4]);
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Operand<TString> fed = tf.placeholder(TString.class);
      Operand<TString> same = tf.identity(fed);
      TensorScope.tidy(
          () -> session.runner().feed(fed, TString.vectorOf()).fetch(same).run().close());
      long before = NativeMemory.stats().liveBytes();
      TString input = TString.tensorOfBytes(NdArrays.vectorOfObjects(items));
      TString output = (TString) session.runner().feed(fed, input).fetch(same).run().get(0);
      (inputFirst ? input : output).close();
      try (TString last = inputFirst ? output : input) {
        assertArrayEquals(items, StdArrays.array1dCopyOf(last.asBytes(), byte[].class));
      }
      assertTrue(NativeMemory.stats().liveBytes() <= before);
    }
  }

  @Test
  void aSliceOfAnNioBufferIsFedFromItsOwnStartAndIsLeftAsItWas() {
    ByteBuffer bytes = ByteBuffer.allocateDirect(20).order(ByteOrder.nativeOrder());
    for (FloatBuffer whole : List.of(FloatBuffer.allocate(5), bytes.asFloatBuffer())) {
      whole.put(new float[] {1, 2, 3, 4, 5}).position(2);
      FloatBuffer rest = whole.slice();
      try (TFloat32 tensor = TFloat32.tensorOf(Shape.of(2), DataBuffers.of(rest))) {
        assertArrayEquals(new float[] {3, 4}, StdArrays.array1dCopyOf(tensor));
      }
      assertEquals(0, rest.position());
    }
  }

  @Test
  void copiesStartAtADataBuffersIndexZeroWhereverItsNioBufferIsPositioned() {
    float[] values = {1, 2, 3};
    for (int position = 0; position <= values.length; position++) {
      ByteBuffer bytes = ByteBuffer.allocateDirect(12).order(ByteOrder.nativeOrder());
      for (FloatBuffer nio : List.of(FloatBuffer.allocate(3), bytes.asFloatBuffer())) {
        FloatDataBuffer data = DataBuffers.of(nio.put(values).position(position));
        try (TFloat32 made = TFloat32.tensorOf(Shape.of(3), data);
            TFloat16 half = TFloat16.tensorOf(Shape.of(3), data);
            TFloat32 filled = TFloat32.tensorOf(Shape.of(3), tensor -> tensor.copyFrom(data));
            TFloat32 wrapped = TFloat32.tensorOf(NdArrays.wrap(Shape.of(3), data))) {
          for (FloatNdArray tensor : List.of(made, half, filled, wrapped)) {
            assertArrayEquals(values, StdArrays.array1dCopyOf(tensor));
            nio.put(0, new float[3]);
            tensor.copyTo(data);
            assertEquals(FloatBuffer.wrap(values), nio.duplicate().rewind());
            assertEquals(position, nio.position());
          }
        }
      }
      ByteDataBuffer raw = DataBuffers.of(bytes.position(position));
      try (TFloat32 tensor = Tensor.of(TFloat32.class, Shape.of(3), raw)) {
        assertArrayEquals(values, StdArrays.array1dCopyOf(tensor));
      }
    }
  }

  @Test
  void anEmptyResultCanBeCopiedOutInEveryWay() {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TBool none = TBool.vectorOf(false, false)) {
      Ops tf = Ops.create(graph);
      Operand<TBool> found = tf.placeholder(TBool.class, Placeholder.shape(Shape.of(-1)));
      Operand<TFloat32> boxes = tf.booleanMask(tf.constant(new float[2][4]), found);
      try (TFloat32 empty =
          (TFloat32) session.runner().feed(found, none).fetch(boxes).run().get(0)) {
        assertEquals(Shape.of(0, 4), empty.shape());
        assertEquals(0, StdArrays.array2dCopyOf(empty).length);
        assertEquals(0, empty.asRawTensor().data().size());
        empty.copyTo(DataBuffers.of(FloatBuffer.allocate(0)));
        empty.copyTo(DataBuffers.of(new float[0], false, false));
        empty.copyTo(NdArrays.ofFloats(empty.shape()));
        empty.asRawTensor().data().read(new byte[0]);
      }
    }
  }

  @Test
  void halfTensorsCopyAcrossBlocksAsTheyWouldOneValueAtATime() {
    float[] values = new float[10_001];
    Random random = new Random(1);
    for (int i = 0; i < values.length; i++) {
      values[i] = Float.intBitsToFloat(random.nextInt());
    }
    try (TFloat16 half = TFloat16.vectorOf(values);
        TBfloat16 brain = TBfloat16.tensorOf(NdArrays.vectorOf(values));
        TFloat16 copy = TFloat16.tensorOf(half)) {
      assertHolds(half, values, DataLayouts.FLOAT16);
      assertHolds(copy, values, DataLayouts.FLOAT16);
      assertHolds(brain, values, DataLayouts.BFLOAT16);
      assertThrows(BufferUnderflowException.class, () -> half.copyFrom(DataBuffers.ofFloats(3)));
    }
  }

  private static void assertHolds(
      FloatNdArray tensor, float[] values, FloatDataLayout<ShortDataBuffer> layout) {
    float[] expected = new float[values.length];
    layout.applyTo(DataBuffers.ofShorts(values.length)).write(values).read(expected);
    assertArrayEquals(expected, StdArrays.array1dCopyOf(tensor));
    assertEquals(expected[9_000], tensor.getFloat(9_000));
  }
}
