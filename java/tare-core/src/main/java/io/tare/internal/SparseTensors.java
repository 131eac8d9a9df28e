package io.tare.internal;

import io.tare.SparseTensor;
import io.tare.Tensor;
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
import io.tare.types.family.TType;
import java.nio.charset.Charset;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.impl.dimension.DimensionalSpace;
import org.tensorflow.ndarray.impl.sparse.BooleanSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.ByteSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.DoubleSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.FloatSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.IntSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.LongSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.ShortSparseNdArray;
import org.tensorflow.ndarray.impl.sparse.SparseNdArray;

/** The classes behind sparse tensors: the array library's sparse arrays on three dense tensors. */
public final class SparseTensors {
  private SparseTensors() {}

  /** Shares the three tensors' memory, which is freed when they and the result are all closed. */
  @SuppressWarnings("unchecked") // The result has the type of its values.
  public static <T extends TType> SparseTensor<T> of(TInt64 indices, T values, TInt64 denseShape) {
    List<Tensor> shared = new ArrayList<>();
    try {
      for (Tensor part : List.of(indices, values, denseShape)) {
        shared.add(TensorMemory.of(part).share().asTensor());
      }
      Tensor ownValues =
          values instanceof StringTensor strings
              ? ((TString) shared.get(1)).using(strings.charset())
              : shared.get(1);
      return (SparseTensor<T>) adopt(shared.get(0), ownValues, shared.get(2));
    } catch (Throwable e) {
      shared.forEach(Tensor::close);
      throw e;
    }
  }

  /** Takes the three tensors over, unless it throws. */
  public static SparseTensor<?> adopt(Tensor indices, Tensor values, Tensor denseShape) {
    if (!(indices instanceof TInt64 positions && denseShape instanceof TInt64 sizes)) {
      throw new IllegalArgumentException("a sparse tensor's indices and shape must be int64");
    }
    Parts parts = new Parts(positions, values, sizes);
    return switch (TensorType.of(values.dataType())) {
      case FLOAT32 -> new SparseFloat32(parts);
      case FLOAT64 -> new SparseFloat64(parts);
      case FLOAT16 -> new SparseFloat16(parts);
      case BFLOAT16 -> new SparseBfloat16(parts);
      case INT32 -> new SparseInt32(parts);
      case INT64 -> new SparseInt64(parts);
      case UINT8 -> new SparseUint8(parts);
      case UINT16 -> new SparseUint16(parts);
      case BOOL -> new SparseBool(parts);
      case STRING -> new SparseString(parts);
    };
  }

  private record Parts(TInt64 indices, Tensor values, TInt64 denseShape) {
    Parts {
      boolean fit =
          values.rank() == 1
              && denseShape.rank() == 1
              && indices.shape().equals(Shape.of(values.size(), denseShape.size()));
      if (!fit) {
        throw new IllegalArgumentException(
            "a sparse tensor needs indices of shape [n, rank], values of shape [n] and a dense"
                + " shape"
                + " of shape [rank], not %s, %s and %s"
                    .formatted(indices.shape(), values.shape(), denseShape.shape()));
      }
    }

    DimensionalSpace space() {
      long[] sizes = LongStream.range(0, denseShape.size()).map(denseShape::getLong).toArray();
      if (LongStream.of(sizes).anyMatch(size -> size < 0)) {
        throw new IllegalArgumentException(
            "a sparse tensor's dense shape must not be negative, but is " + Shape.of(sizes));
      }
      return DimensionalSpace.create(Shape.of(sizes));
    }
  }

  /** What the sparse tensors of every type do alike. */
  private interface Sparse<T extends TType> extends SparseTensor<T>, TType {
    Parts parts();

    @Override
    default TInt64 indices() {
      return parts().indices();
    }

    @Override
    @SuppressWarnings("unchecked") // The class was chosen by the values' type.
    default T values() {
      return (T) parts().values();
    }

    @Override
    default TInt64 denseShape() {
      return parts().denseShape();
    }

    @Override
    default Class<? extends TType> type() {
      return values().type();
    }

    @Override
    default DataType dataType() {
      return values().dataType();
    }

    @Override
    default long numBytes() {
      return indices().numBytes() + values().numBytes() + denseShape().numBytes();
    }

    @Override
    default boolean isSparse() {
      return true;
    }

    @Override
    default void close() {
      indices().close();
      values().close();
      denseShape().close();
    }
  }

  private static final class SparseFloat32 extends FloatSparseNdArray
      implements TFloat32, Sparse<TFloat32> {
    private final Parts parts;

    SparseFloat32(Parts parts) {
      super(parts.indices(), (TFloat32) parts.values(), 0f, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseFloat64 extends DoubleSparseNdArray
      implements TFloat64, Sparse<TFloat64> {
    private final Parts parts;

    SparseFloat64(Parts parts) {
      super(parts.indices(), (TFloat64) parts.values(), 0d, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseFloat16 extends FloatSparseNdArray
      implements TFloat16, Sparse<TFloat16> {
    private final Parts parts;

    SparseFloat16(Parts parts) {
      super(parts.indices(), (TFloat16) parts.values(), 0f, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseBfloat16 extends FloatSparseNdArray
      implements TBfloat16, Sparse<TBfloat16> {
    private final Parts parts;

    SparseBfloat16(Parts parts) {
      super(parts.indices(), (TBfloat16) parts.values(), 0f, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseInt32 extends IntSparseNdArray
      implements TInt32, Sparse<TInt32> {
    private final Parts parts;

    SparseInt32(Parts parts) {
      super(parts.indices(), (TInt32) parts.values(), 0, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseInt64 extends LongSparseNdArray
      implements TInt64, Sparse<TInt64> {
    private final Parts parts;

    SparseInt64(Parts parts) {
      super(parts.indices(), (TInt64) parts.values(), 0L, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseUint8 extends ByteSparseNdArray
      implements TUint8, Sparse<TUint8> {
    private final Parts parts;

    SparseUint8(Parts parts) {
      super(parts.indices(), (TUint8) parts.values(), (byte) 0, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseUint16 extends ShortSparseNdArray
      implements TUint16, Sparse<TUint16> {
    private final Parts parts;

    SparseUint16(Parts parts) {
      super(parts.indices(), (TUint16) parts.values(), (short) 0, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseBool extends BooleanSparseNdArray
      implements TBool, Sparse<TBool> {
    private final Parts parts;

    SparseBool(Parts parts) {
      super(parts.indices(), (TBool) parts.values(), false, parts.space());
      this.parts = parts;
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }

  private static final class SparseString extends SparseNdArray<String, NdArray<String>>
      implements TString, Sparse<TString> {
    private final Parts parts;

    SparseString(Parts parts) {
      super(String.class, parts.indices(), (TString) parts.values(), "", parts.space());
      this.parts = parts;
    }

    @Override
    public TString using(Charset charset) {
      return new SparseString(new Parts(indices(), values().using(charset), denseShape()));
    }

    @Override
    public NdArray<byte[]> asBytes() {
      return SparseNdArray.create(
          byte[].class, indices(), values().asBytes(), new byte[0], dimensions());
    }

    @Override
    public Parts parts() {
      return parts;
    }
  }
}
