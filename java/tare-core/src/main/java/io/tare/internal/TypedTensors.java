package io.tare.internal;

import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TFloat64;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TUint16;
import io.tare.types.TUint8;
import java.nio.charset.StandardCharsets;
import org.tensorflow.ndarray.ByteNdArray;
import org.tensorflow.ndarray.DoubleNdArray;
import org.tensorflow.ndarray.FloatNdArray;
import org.tensorflow.ndarray.IntNdArray;
import org.tensorflow.ndarray.LongNdArray;
import org.tensorflow.ndarray.ShortNdArray;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DoubleDataBuffer;
import org.tensorflow.ndarray.buffer.FloatDataBuffer;
import org.tensorflow.ndarray.buffer.IntDataBuffer;
import org.tensorflow.ndarray.buffer.LongDataBuffer;
import org.tensorflow.ndarray.buffer.ShortDataBuffer;
import org.tensorflow.ndarray.buffer.layout.DataLayouts;
import org.tensorflow.ndarray.buffer.layout.FloatDataLayout;
import org.tensorflow.ndarray.impl.dense.BooleanDenseNdArray;
import org.tensorflow.ndarray.impl.dense.ByteDenseNdArray;
import org.tensorflow.ndarray.impl.dense.DoubleDenseNdArray;
import org.tensorflow.ndarray.impl.dense.FloatDenseNdArray;
import org.tensorflow.ndarray.impl.dense.IntDenseNdArray;
import org.tensorflow.ndarray.impl.dense.LongDenseNdArray;
import org.tensorflow.ndarray.impl.dense.ShortDenseNdArray;

/** The classes behind the numeric tensor types: the array library's dense arrays on our buffers. */
final class TypedTensors {
  private TypedTensors() {}

  static TypedTensor wrap(TensorType type, TensorMemory memory) {
    return switch (type) {
      case FLOAT32 -> new Float32Tensor(memory);
      case FLOAT64 -> new Float64Tensor(memory);
      case FLOAT16 -> new Float16Tensor(memory);
      case BFLOAT16 -> new Bfloat16Tensor(memory);
      case INT32 -> new Int32Tensor(memory);
      case INT64 -> new Int64Tensor(memory);
      case UINT8 -> new Uint8Tensor(memory);
      case UINT16 -> new Uint16Tensor(memory);
      case BOOL -> new BoolTensor(memory);
      case STRING -> new StringTensor(memory, StandardCharsets.UTF_8);
    };
  }

  /** The array library would copy from a NIO buffer one element at a time. */
  private static <T> boolean pull(DataBuffer<T> dst, DataBuffer<T> src) {
    return dst instanceof NativeNumbers<T, ?> numbers && numbers.pullFrom(src);
  }

  private static final class Float32Tensor extends FloatDenseNdArray
      implements TFloat32, TypedTensor {
    private final TensorMemory memory;

    Float32Tensor(TensorMemory memory) {
      super(memory.uncheckedBytes().asFloats(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public FloatNdArray copyFrom(FloatDataBuffer src) {
      return pull(buffer(), src) ? this : super.copyFrom(src);
    }
  }

  private static final class Float64Tensor extends DoubleDenseNdArray
      implements TFloat64, TypedTensor {
    private final TensorMemory memory;

    Float64Tensor(TensorMemory memory) {
      super(memory.uncheckedBytes().asDoubles(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public DoubleNdArray copyFrom(DoubleDataBuffer src) {
      return pull(buffer(), src) ? this : super.copyFrom(src);
    }
  }

  abstract static class HalfTensor extends FloatDenseNdArray implements TypedTensor {
    private final TensorMemory memory;

    HalfTensor(TensorMemory memory, FloatDataLayout<ShortDataBuffer> layout) {
      super(new NativeHalves(memory.uncheckedBytes().asShorts(), layout), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public FloatNdArray copyFrom(DataBuffer<Float> src) {
      return src instanceof FloatDataBuffer floats ? copyFrom(floats) : super.copyFrom(src);
    }

    @Override
    public FloatNdArray copyFrom(FloatDataBuffer src) {
      ((NativeHalves) buffer()).fillFrom(src);
      return this;
    }
  }

  private static final class Float16Tensor extends HalfTensor implements TFloat16 {
    Float16Tensor(TensorMemory memory) {
      super(memory, DataLayouts.FLOAT16);
    }
  }

  private static final class Bfloat16Tensor extends HalfTensor implements TBfloat16 {
    Bfloat16Tensor(TensorMemory memory) {
      super(memory, DataLayouts.BFLOAT16);
    }
  }

  private static final class Int32Tensor extends IntDenseNdArray implements TInt32, TypedTensor {
    private final TensorMemory memory;

    Int32Tensor(TensorMemory memory) {
      super(memory.uncheckedBytes().asInts(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public IntNdArray copyFrom(IntDataBuffer src) {
      return pull(buffer(), src) ? this : super.copyFrom(src);
    }
  }

  private static final class Int64Tensor extends LongDenseNdArray implements TInt64, TypedTensor {
    private final TensorMemory memory;

    Int64Tensor(TensorMemory memory) {
      super(memory.uncheckedBytes().asLongs(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public LongNdArray copyFrom(LongDataBuffer src) {
      return pull(buffer(), src) ? this : super.copyFrom(src);
    }
  }

  private static final class Uint8Tensor extends ByteDenseNdArray implements TUint8, TypedTensor {
    private final TensorMemory memory;

    Uint8Tensor(TensorMemory memory) {
      super(memory.uncheckedBytes(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public ByteNdArray copyFrom(ByteDataBuffer src) {
      return pull(buffer(), src) ? this : super.copyFrom(src);
    }
  }

  private static final class Uint16Tensor extends ShortDenseNdArray
      implements TUint16, TypedTensor {
    private final TensorMemory memory;

    Uint16Tensor(TensorMemory memory) {
      super(memory.uncheckedBytes().asShorts(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }

    @Override
    public ShortNdArray copyFrom(ShortDataBuffer src) {
      return pull(buffer(), src) ? this : super.copyFrom(src);
    }
  }

  private static final class BoolTensor extends BooleanDenseNdArray implements TBool, TypedTensor {
    private final TensorMemory memory;

    BoolTensor(TensorMemory memory) {
      super(memory.uncheckedBytes().asBooleans(), memory.shape());
      this.memory = memory;
    }

    @Override
    public TensorMemory memory() {
      return memory;
    }
  }
}
