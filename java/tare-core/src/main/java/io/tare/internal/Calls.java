package io.tare.internal;

import io.tare.Result;
import io.tare.Session;
import io.tare.SessionFunction;
import io.tare.SparseTensor;
import io.tare.Tensor;
import java.util.LinkedHashMap;
import java.util.Map;

/** What a call that is queued, batched or repeated needs beyond the public API. */
public final class Calls {
  private Calls() {}

  /** Whether a call may change variables, tables or files. It looks at the whole signature. */
  public static boolean writes(SessionFunction function) {
    return Bridge.get().writes(function);
  }

  /** Says whether feeding a path lets the session's file ops use it, as it does at first. */
  public static void trustFeeds(Session session, boolean trusts) {
    Bridge.get().trustFeeds(session, trusts);
  }

  /** Second owners of the tensors' memory, which the caller closes. They are in no scope. */
  public static Map<String, Tensor> hold(Map<String, ? extends Tensor> inputs) {
    Map<String, Tensor> held = new LinkedHashMap<>();
    Region callers = Region.swapCurrent(null);
    try {
      inputs.forEach(
          (name, tensor) -> {
            if (name == null || tensor == null) {
              throw new IllegalArgumentException(
                  "got null for '" + Wording.plain(String.valueOf(name)) + "'");
            }
            held.put(name, share(tensor));
          });
      return held;
    } catch (Throwable e) {
      held.values().forEach(Tensor::close);
      throw e;
    } finally {
      Region.swapCurrent(callers);
    }
  }

  public static Result result(Map<String, Tensor> outputs) {
    Map<String, Integer> positions = new LinkedHashMap<>();
    outputs.keySet().forEach(name -> positions.put(name, positions.size()));
    return Bridge.get().result(positions, outputs.values().toArray(new Tensor[0]));
  }

  private static Tensor share(Tensor tensor) {
    return tensor instanceof SparseTensor<?> sparse
        ? SparseTensors.of(sparse.indices(), sparse.values(), sparse.denseShape())
        : TensorMemory.of(tensor).share().asTensor();
  }
}
