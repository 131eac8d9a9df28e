package io.tare;

import io.tare.internal.Attributes;
import io.tare.internal.Claim;
import io.tare.internal.Native;
import io.tare.internal.OpType;
import io.tare.internal.Words;
import java.lang.ref.Reference;
import java.nio.LongBuffer;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Runs an eager session's ops that call functions. Each needs a graph and a plan of its own, so the
 * latest few are kept; the others are freed once no thread is still running them.
 */
final class EagerFunctions {
  private static final int KEPT = 64;

  /** The words are the inputs' data types and the attributes. */
  private record Key(OpType type, LongBuffer words, List<ConcreteFunction> functions) {}

  private static final class Prepared {
    final Claim claim;

    Prepared(Claim session, OpType type, byte[] library, Words words) {
      long handle =
          Native.functionPrepare(session.handle(), type.id(), library, words.array(), words.size());
      claim = session.openDependent(this, handle);
    }
  }

  private final Claim session;
  private final Map<String, ConcreteFunction> attached = new ConcurrentHashMap<>();

  /** The one that was used longest ago comes first. */
  private final Map<Key, Prepared> recent = new LinkedHashMap<>(2, 0.75f, true);

  EagerFunctions(Claim session) {
    this.session = session;
  }

  void attach(ConcreteFunction function) {
    attached.put(function.getDefinedName(), function);
  }

  ConcreteFunction attached(String name) {
    ConcreteFunction function = attached.get(name);
    if (function == null) {
      throw new IllegalArgumentException("no function named '" + name + "' has been attached");
    }
    return function;
  }

  /** Returns the handles of the outputs. The caller keeps the session and the inputs reachable. */
  long[] run(
      OpType type, List<Output<?>> inputs, Attributes attributes, List<ConcreteFunction> called) {
    Words description = new Words().add(inputs.size());
    Words handles = new Words();
    for (Output<?> input : inputs) {
      description.add(input.dataType().getNumber());
      handles.add(((EagerOperation) input.op()).handle(input.index()));
    }
    attributes.appendTo(description);
    Prepared prepared = prepare(type, description, called);
    try {
      return Native.functionCall(prepared.claim.handle(), handles.array(), handles.size());
    } finally {
      Reference.reachabilityFence(prepared);
    }
  }

  synchronized void clear() {
    recent.clear();
    attached.clear();
  }

  private synchronized Prepared prepare(OpType type, Words words, List<ConcreteFunction> called) {
    Key key = new Key(type, LongBuffer.wrap(words.array(), 0, words.size()), called);
    Prepared prepared = recent.get(key);
    if (prepared == null) {
      prepared = new Prepared(session, type, FunctionLibrary.encode(called), words);
      recent.put(key, prepared);
      if (recent.size() > KEPT) {
        recent.remove(recent.keySet().iterator().next());
      }
    }
    return prepared;
  }
}
