package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.junit.DetectLeaks;
import io.tare.proto.DataType;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TFloat64;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint16;
import io.tare.types.TUint8;
import io.tare.types.family.TNumber;
import java.nio.BufferOverflowException;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.FloatBuffer;
import java.nio.ReadOnlyBufferException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;
import org.tensorflow.ndarray.buffer.DataStorageVisitor;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;
import org.tensorflow.ndarray.index.Indices;

@DetectLeaks
final class TensorTest {
  @Test
  void everyNumericTypeKeepsItsValuesAndWidth() {
    try (TFloat32 f32 = TFloat32.vectorOf(1.5f, -2);
        TFloat64 f64 = TFloat64.vectorOf(1e300, -2);
        TFloat16 f16 = TFloat16.vectorOf(1.5f, -2);
        TBfloat16 bf16 = TBfloat16.vectorOf(1.5f, -2);
        TInt32 i32 = TInt32.vectorOf(1, -2);
        TInt64 i64 = TInt64.vectorOf(1L << 40, -2);
        TUint8 u8 = TUint8.vectorOf((byte) 1, (byte) 200);
        TUint16 u16 = TUint16.vectorOf((short) 1, (short) 60_000);
        TBool bool = TBool.vectorOf(false, true)) {
      for (FloatNdArray floats : List.of(f32, f16, bf16)) {
        assertArrayEquals(new float[] {1.5f, -2}, StdArrays.array1dCopyOf(floats));
      }
      assertArrayEquals(new double[] {1e300, -2}, StdArrays.array1dCopyOf(f64));
      assertArrayEquals(new int[] {1, -2}, StdArrays.array1dCopyOf(i32));
      assertArrayEquals(new long[] {1L << 40, -2}, StdArrays.array1dCopyOf(i64));
      assertArrayEquals(new boolean[] {false, true}, StdArrays.array1dCopyOf(bool));
      assertEquals((byte) 200, u8.getByte(1));
      assertEquals((short) 60_000, u16.getShort(1));
      assertEquals(
          List.of(8L, 16L, 4L, 4L, 8L, 16L, 2L, 4L, 2L),
          Stream.<Tensor>of(f32, f64, f16, bf16, i32, i64, u8, u16, bool)
              .map(Tensor::numBytes)
              .toList());
      assertEquals(DataType.DT_BFLOAT16, bf16.dataType());
      assertEquals(TUint16.class, u16.type());
    }
  }

  @Test
  void aNewTensorIsZerosEvenInReusedMemory() {
    int[] ones = new int[1000];
    Arrays.fill(ones, -1);
    TInt32.vectorOf(ones).close();
    try (TInt32 tensor = TInt32.tensorOf(Shape.of(1000))) {
      assertArrayEquals(new int[1000], StdArrays.array1dCopyOf(tensor));
    }
  }

  @Test
  void emptyTensorsCanBeMadeCopiedAndIterated() {
    try (TFloat32 empty = TFloat32.tensorOf(Shape.of(0, 3), DataBuffers.ofFloats(0));
        TString none = TString.vectorOf()) {
      assertEquals(0, empty.numBytes());
      assertEquals(0, StdArrays.array2dCopyOf(empty).length);
      assertEquals(Shape.of(0), none.shape());
    }
  }

  @Test
  void copiesRespectOffsetsOfEveryKindOfBuffer() {
    FloatBuffer direct = ByteBuffer.allocateDirect(24).order(ByteOrder.BIG_ENDIAN).asFloatBuffer();
    for (FloatDataBuffer other :
        List.of(
            DataBuffers.of(new float[6], false, false),
            DataBuffers.of(FloatBuffer.allocate(6)),
            DataBuffers.of(direct))) {
      other.write(new float[] {1, 2, 3, 4, 5, 6});
      try (TFloat32 tensor = TFloat32.tensorOf(Shape.of(2, 2), other.offset(1))) {
        assertArrayEquals(new float[][] {{2, 3}, {4, 5}}, StdArrays.array2dCopyOf(tensor));
        tensor.get(1).copyTo(other.offset(1));
        float[] after = new float[6];
        other.read(after);
        assertArrayEquals(new float[] {1, 4, 5, 4, 5, 6}, after);
      }
    }
  }

  @Test
  void slicesRowsAndRawBytesShareTheTensorsMemory() {
    try (TFloat32 tensor = TFloat32.tensorOf(Shape.of(2, 3))) {
      StdArrays.copyTo(new float[][] {{1, 2, 3}, {4, 5, 6}}, tensor);
      tensor.slice(Indices.all(), Indices.at(2)).setFloat(9, 0);
      tensor.get(1).copyTo(tensor.get(0).slice(Indices.flip()));
      tensor.asRawTensor().data().offset(12).asFloats().setFloat(7, 0);
      try (TFloat32 copy = TFloat32.tensorOf(tensor)) {
        assertArrayEquals(new float[][] {{6, 5, 4}, {7, 5, 6}}, StdArrays.array2dCopyOf(copy));
        assertEquals(tensor, copy);
      }
    }
  }

  @Test
  void noAccessReachesBeyondTheTensor() {
    try (TUint8 tensor = TUint8.tensorOf(Shape.of(10))) {
      ByteDataBuffer bytes = tensor.asRawTensor().data();
      assertThrows(IndexOutOfBoundsException.class, () -> bytes.getByte(10));
      assertThrows(IndexOutOfBoundsException.class, () -> bytes.setByte((byte) 1, -1));
      assertThrows(IndexOutOfBoundsException.class, () -> bytes.asInts().getInt(2));
      assertThrows(IllegalArgumentException.class, () -> bytes.slice(1, Long.MAX_VALUE));
      assertThrows(BufferUnderflowException.class, () -> bytes.read(new byte[11]));
      assertThrows(BufferOverflowException.class, () -> bytes.offset(1).write(new byte[10]));
      assertThrows(IndexOutOfBoundsException.class, () -> bytes.window(4).slideTo(7));
    }
  }

  @Test
  void aVisitorFromOutsideGetsNoAddress() {
    try (TUint8 tensor = TUint8.tensorOf(Shape.of(10))) {
      DataStorageVisitor<String> visitor =
          new DataStorageVisitor<>() {
            @Override
            public String visit(ByteBuffer buffer) {
              return "buffer";
            }

            @Override
            public String visit(long address, long length, long scale) {
              return "address";
            }

            @Override
            public String fallback() {
              return "nothing";
            }
          };
      assertEquals("nothing", tensor.asRawTensor().data().accept(visitor));
    }
  }

  @Test
  void stringsKeepEveryByteAndAreReadOnly() {
    byte[][] items = {{}, {'a', 0, 'b'}, {(byte) 0xC3, 0x28}, new byte[10_000]};
    items[3][9_999] = 1;
    try (TString bytes = TString.tensorOfBytes(Shape.of(2, 2), DataBuffers.ofObjects(items));
        TString text = TString.vectorOf("é\uD83D\uDE00")) {
      for (int i = 0; i < items.length; i++) {
        assertArrayEquals(items[i], bytes.asBytes().getObject(i / 2, i % 2));
      }
      assertEquals("é\uD83D\uDE00", text.getObject(0));
      assertEquals(6, text.using(StandardCharsets.ISO_8859_1).getObject(0).length());
      assertThrows(ReadOnlyBufferException.class, () -> text.setObject("x", 0));
      assertThrows(UnsupportedOperationException.class, () -> text.asRawTensor().data());
    }
  }

  @Test
  void badShapesAndDataAreRefusedByName() {
    Class<IllegalArgumentException> bad = IllegalArgumentException.class;
    assertFails(bad, () -> TFloat32.tensorOf(Shape.of(-2, -3)), "[-2, -3]");
    assertFails(bad, () -> TFloat32.tensorOf(Shape.unknown()), "known");
    assertFails(bad, () -> TFloat32.tensorOf(Shape.of(1L << 32, 1L << 32)), "too many");
    assertFails(bad, () -> TFloat32.tensorOf(Shape.of(5), DataBuffers.ofFloats(4)), "5", "4");
    assertFails(bad, () -> Tensor.of(TInt64.class, Shape.of(2), DataBuffers.ofBytes(15)), "15");
    assertFails(bad, () -> Tensor.of(TNumber.class, Shape.of(2)), "TNumber");
    assertFails(bad, () -> Tensor.of(TString.class, Shape.of(2)), "TString.tensorOf");
    assertFails(NullPointerException.class, () -> TString.vectorOf("a", null), "string 1");
    assertFails(
        TFResourceExhaustedException.class,
        () -> TFloat32.tensorOf(Shape.of(1L << 25, 1L << 25)),
        "4.0 PiB",
        "tare.memory.limit");
  }

  @Test
  void aFailedInitializerLeavesNoTensor() {
    assertThrows(
        IndexOutOfBoundsException.class,
        () -> TInt32.tensorOf(Shape.of(100), tensor -> tensor.setInt(1, 100)));
  }

  @Test
  void everyViewThrowsAfterCloseButShapeAndTypeRemain() {
    TFloat32 tensor = TFloat32.tensorOf(Shape.of(2, 8));
    FloatNdArray row = tensor.get(1);
    ByteDataBuffer bytes = tensor.asRawTensor().data();
    TString text = TString.scalarOf("a");
    tensor.close();
    tensor.asRawTensor().close();
    text.close();
    assertClosed(() -> tensor.getFloat(0, 0));
    assertClosed(() -> row.setFloat(1, 0));
    assertClosed(() -> bytes.read(new byte[4]));
    assertClosed(() -> bytes.asBooleans().getBoolean(0));
    assertClosed(() -> tensor.copyFrom(DataBuffers.ofFloats(16)));
    assertClosed(() -> tensor.copyFrom(DataBuffers.of(FloatBuffer.allocate(16))));
    assertClosed(tensor::numBytes);
    assertClosed(text::getObject);
    assertEquals(Shape.of(2, 8), tensor.shape());
    assertEquals(DataType.DT_FLOAT, tensor.dataType());
  }

  @Test
  @Tag("slow")
  void aTensorOverTwoGibibytesIsReadAndWrittenThroughout() {
    int count = (5 << 27) + 3;
    try (TInt32 tensor = TInt32.tensorOf(Shape.of(count))) {
      tensor.setInt(5, 1).setInt(7, count - 1);
      ByteDataBuffer bytes = tensor.asRawTensor().data();
      assertEquals(4L * count, bytes.size());
      assertEquals(7, bytes.offset(bytes.size() - 4).asInts().getInt(0));
      bytes.offset(4).copyTo(bytes, bytes.size() - 4);
      assertEquals(List.of(5, 7), List.of(tensor.getInt(0), tensor.getInt(count - 2)));
    }
  }
}
