package io.tare.internal;

import io.tare.EagerSession;
import io.tare.RawTensor;
import io.tare.Tensor;
import io.tare.proto.DataType;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;

/**
 * The native memory of a tensor that Java holds, and the owner of its claim. The tensor and all its
 * slices and buffers refer to this, so it lives as long as any of them.
 *
 * <p>It arrives as a record: the handle, the address or 0 if the elements are not plain bytes, the
 * size in bytes, and a {@link ValueType}.
 */
public final class TensorMemory {
  private static final int RECORD_HEAD = 3;
  private static final Tensor[] NO_TENSORS = {};

  private final long address;
  private final long bytes;
  private final ValueType type;
  private final Claim claim;

  /** The eager session that owns this memory, if one does. It must not be collected first. */
  private final @Nullable Object lender;

  private @Nullable RawTensor raw;

  private TensorMemory(long[] record, int at, @Nullable Object lender, @Nullable Claim loan) {
    this.address = record[at + 1];
    this.bytes = record[at + 2];
    this.type = ValueType.decode(record, at + RECORD_HEAD);
    this.lender = lender;
    this.claim =
        loan == null
            ? Claim.open(this, Claim.Kind.TENSOR, record[at], bytes, type)
            : loan.openDependent(this, record[at]);
  }

  static TensorMemory adopt(long[] record) {
    return adopt(record, null, null);
  }

  private static TensorMemory adopt(long[] record, @Nullable Object lender, @Nullable Claim loan) {
    try {
      return new TensorMemory(record, 0, lender, loan);
    } catch (Throwable e) {
      releaseAll(record);
      throw e;
    }
  }

  /**
   * The tensors of consecutive records, which the caller now owns. It takes the handles out of the
   * records. If it throws, all are freed.
   */
  public static Tensor[] adoptAll(long[] records) {
    int count = 0;
    for (int at = 0; at < records.length; at = following(records, at)) {
      count++;
    }
    Tensor[] tensors = NO_TENSORS;
    int adopted = 0;
    try {
      tensors = new Tensor[count];
      for (int at = 0; adopted < count; adopted++, at = following(records, at)) {
        tensors[adopted] = new TensorMemory(records, at, null, null).asTensor();
        records[at] = 0;
      }
      return tensors;
    } catch (Throwable e) {
      releaseAll(records);
      while (adopted > 0) {
        tensors[--adopted].close();
      }
      throw e;
    }
  }

  /** Frees the tensors of consecutive records that have not been adopted. */
  static void releaseAll(long[] records) {
    for (int at = 0; at < records.length; at = following(records, at)) {
      Native.release(records[at]);
    }
  }

  private static int following(long[] records, int at) {
    return at + RECORD_HEAD + ValueType.length(records, at + RECORD_HEAD);
  }

  /** The memory of an eager value, which stays its session's. */
  public static TensorMemory lentBy(Object session, Claim sessionClaim, long value) {
    return adopt(Native.tensorLend(value), session, sessionClaim);
  }

  public static TensorMemory of(Tensor tensor) {
    return tensor instanceof TypedTensor typed
        ? typed.memory()
        : Bridge.get().memory(tensor.asRawTensor());
  }

  /** A typed tensor, or a raw one if Java has no type for these elements. */
  public Tensor asTensor() {
    TensorType tensorType = TensorType.find(dataType());
    return tensorType == null ? asRawTensor() : TypedTensors.wrap(tensorType, this);
  }

  public DataType dataType() {
    return type.dataType();
  }

  public Shape shape() {
    return type.shape();
  }

  public long numBytes() {
    claim.requireOpen();
    return bytes;
  }

  public ByteDataBuffer bytes() {
    claim.requireOpen();
    if (address == 0) {
      throw new UnsupportedOperationException(
          "the elements of a " + dataType() + " tensor are not plain bytes");
    }
    return uncheckedBytes();
  }

  /** The caller keeps this reachable while it uses the handle. */
  public long handle() {
    return claim.handle();
  }

  public void close() {
    if (lender == null) {
      claim.closeFor(this);
    }
  }

  /** A second owner of the same elements, which is closed on its own. */
  TensorMemory share() {
    try {
      return adopt(Native.tensorShare(handle()));
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** A second handle to the same elements, which the caller releases. */
  long newHandle() {
    try {
      return Native.tensorShare(handle())[0];
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  /** The claim that must stay open for this memory to be usable. */
  Claim holder() {
    return lender instanceof EagerSession session ? Bridge.get().claim(session) : claim;
  }

  NativeBytes uncheckedBytes() {
    return new NativeBytes(this, address, bytes);
  }

  RawTensor asRawTensor() {
    RawTensor tensor = raw;
    if (tensor == null) {
      tensor = Bridge.get().rawTensor(this);
      raw = tensor;
    }
    return tensor;
  }

  byte[] string(long index) {
    try {
      return Native.tensorString(handle(), index);
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  void hold() {
    claim.hold();
  }

  void letGo() {
    try {
      claim.letGo();
    } finally {
      Reference.reachabilityFence(this);
    }
  }

  void pin() {
    claim.pin();
  }

  void unpin() {
    try {
      claim.unpin();
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
