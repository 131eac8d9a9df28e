package io.tare;

import io.tare.internal.Bridge;
import io.tare.internal.Claim;
import io.tare.internal.Native;
import io.tare.internal.TensorMemory;
import java.util.Map;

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
  protected Result call(SessionFunction function, Map<String, Tensor> inputs, long cancellation) {
    return function.prepared().run(function.session(), inputs, cancellation);
  }

  @Override
  protected boolean writes(SessionFunction function) {
    return function.prepared().writes(function.session());
  }

  @Override
  protected void trustFeeds(Session session, boolean trusts) {
    session.tell(handle -> Native.sessionTrustFeeds(handle, trusts));
  }

  @Override
  protected Result result(Map<String, Integer> positions, Tensor[] tensors) {
    return new Result(positions, tensors);
  }

  @Override
  protected Operation eagerConstant(EagerSession session, long handle) {
    return EagerOperation.adoptConstant(session, handle);
  }
}
