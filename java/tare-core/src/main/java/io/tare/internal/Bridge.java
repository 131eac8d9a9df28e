package io.tare.internal;

import io.tare.EagerSession;
import io.tare.Operation;
import io.tare.RawTensor;
import io.tare.Result;
import io.tare.Session;
import io.tare.SessionFunction;
import io.tare.Tensor;
import java.lang.invoke.MethodHandles;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Lets this package build API objects whose constructors are not public. */
public abstract class Bridge {
  private static volatile @Nullable Bridge installed;

  /** Called once, when {@link RawTensor} is initialized. */
  public static void install(Bridge bridge) {
    installed = bridge;
  }

  static Bridge get() {
    Bridge bridge = installed;
    if (bridge != null) {
      return bridge;
    }
    try {
      MethodHandles.lookup().ensureInitialized(RawTensor.class);
    } catch (IllegalAccessException e) {
      throw new LinkageError("RawTensor is public", e);
    }
    return Objects.requireNonNull(installed);
  }

  protected abstract RawTensor rawTensor(TensorMemory memory);

  protected abstract TensorMemory memory(RawTensor tensor);

  protected abstract Claim claim(EagerSession session);

  protected abstract Result call(
      SessionFunction function, Map<String, Tensor> inputs, long cancellation);

  protected abstract boolean writes(SessionFunction function);

  protected abstract void trustFeeds(Session session, boolean trusts);

  protected abstract Result result(Map<String, Integer> positions, Tensor[] tensors);

  /** Gives a native tensor to a session, or releases it and throws if the session is closed. */
  protected abstract Operation eagerConstant(EagerSession session, long handle);
}
