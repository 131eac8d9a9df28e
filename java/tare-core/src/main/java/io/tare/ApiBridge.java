package io.tare;

import io.tare.internal.Bridge;
import io.tare.internal.Claim;
import io.tare.internal.TensorMemory;

/** What the internal package may do with this one's package-private members. */
final class ApiBridge extends Bridge {
  @Override
  protected RawTensor rawTensor(TensorMemory memory) {
    return new RawTensor(memory);
  }

  @Override
  protected TensorMemory memory(RawTensor tensor) {
    return tensor.memory();
  }

  @Override
  protected Claim claim(EagerSession session) {
    return session.claim();
  }

  @Override
  protected Operation eagerConstant(EagerSession session, long handle) {
    return new EagerOperation(session, "Const", "Const", 0, new long[] {handle});
  }
}
