package io.tare;

import io.tare.internal.Claim;
import io.tare.internal.Native;
import io.tare.internal.OpType;
import io.tare.internal.TensorMemory;
import io.tare.internal.ValueType;
import java.lang.ref.Reference;
import org.jspecify.annotations.Nullable;

/** An op that has run. Its outputs live until its session is closed or it becomes unreachable. */
final class EagerOperation extends AbstractOperation {
  private final EagerSession session;
  private final int inputCount;
  private final Claim[] outputs;
  private @Nullable Tensor @Nullable [] tensors;

  private EagerOperation(
      EagerSession session, String type, String name, int inputCount, long[] handles) {
    super(type, name);
    this.session = session;
    this.inputCount = inputCount;
    this.outputs = new Claim[handles.length];
    for (int i = 0; i < handles.length; i++) {
      outputs[i] = session.claim().openDependent(this, handles[i]);
    }
    session.claim().requireOpen();
  }

  /** Takes over the handles of the outputs, or releases them and throws. */
  static EagerOperation adopt(
      EagerSession session, String type, String name, int inputCount, long[] handles) {
    try {
      return new EagerOperation(session, type, name, inputCount, handles);
    } catch (Throwable e) {
      Native.releaseAll(handles, handles.length);
      throw e;
    }
  }

  /** Like {@link #adopt}, for a constant. */
  static EagerOperation adoptConstant(EagerSession session, long handle) {
    try {
      return new EagerOperation(session, "Const", "Const", 0, new long[] {handle});
    } catch (Throwable e) {
      Native.release(handle);
      throw e;
    }
  }

  @Override
  public EagerSession env() {
    return session;
  }

  @Override
  public int numOutputs() {
    return outputs.length;
  }

  @Override
  public int outputListLength(String name) {
    return OpType.named(type()).outputLength(name, outputs.length);
  }

  @Override
  public int inputListLength(String name) {
    return OpType.named(type()).inputLength(name, inputCount);
  }

  @Override
  synchronized Tensor tensor(int output) {
    long handle = handle(output);
    if (tensors == null) {
      tensors = new Tensor[outputs.length];
    }
    Tensor tensor = tensors[output];
    if (tensor == null) {
      tensor = TensorMemory.lentBy(session, session.claim(), handle).asTensor();
      tensors[output] = tensor;
    }
    return tensor;
  }

  @Override
  boolean isClosed() {
    return session.claim().isClosed();
  }

  /** The caller keeps this operation reachable while it uses the handle. */
  long handle(int output) {
    return outputs[output].handle();
  }

  @Override
  ValueType valueType(int output) {
    try {
      return ValueType.decode(Native.tensorType(handle(output)), 0);
    } finally {
      Reference.reachabilityFence(this);
    }
  }
}
