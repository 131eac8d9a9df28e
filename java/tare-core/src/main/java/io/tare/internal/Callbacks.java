package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.protobuf.InvalidProtocolBufferException;
import io.tare.Tensor;
import io.tare.exceptions.TensorFlowException;
import io.tare.op.custom.CustomNode;
import io.tare.op.custom.CustomOp;
import io.tare.proto.AttrValue;
import java.lang.System.Logger.Level;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** What the native library calls during a run: custom ops, and the logger for what graphs print. */
public final class Callbacks {
  private static final List<Level> LEVELS = List.of(Level.INFO, Level.WARNING, Level.ERROR);

  private static final Map<String, CustomOp.Factory> FACTORIES = new HashMap<>();
  private static final Map<Long, Instance> INSTANCES = new ConcurrentHashMap<>();
  private static final AtomicLong INSTANCES_MADE = new AtomicLong();

  /** What an op threw, while its run unwinds. */
  private static final ThreadLocal<@Nullable Throwable> THROWN = new ThreadLocal<>();

  private record Instance(CustomNode node, CustomOp op) {}

  private Callbacks() {}

  public static void register(String name, CustomOp.Factory factory) {
    NativeLibrary.require();
    synchronized (FACTORIES) {
      Native.customOpRegister(name.getBytes(UTF_8));
      FACTORIES.put(name, factory);
    }
  }

  public static boolean remove(String name) {
    synchronized (FACTORIES) {
      return FACTORIES.containsKey(name)
          && Native.customOpRemove(name.getBytes(UTF_8))
          && FACTORIES.remove(name) != null;
    }
  }

  static void print(int level, byte[] message) {
    logger().log(LEVELS.get(level), new String(message, UTF_8));
  }

  static long instantiate(byte[] description) throws Exception {
    return attempt(
        () -> {
          CustomNode node = readNode(new Answer(description));
          CustomOp op = Objects.requireNonNull(factory(node).create(node), "the factory gave null");
          long number = INSTANCES_MADE.incrementAndGet();
          INSTANCES.put(number, new Instance(node, op));
          return number;
        });
  }

  /** Takes the inputs' records, and gives new handles to the outputs. */
  static long[] compute(long number, long runScope, long[] records) throws Exception {
    try {
      return attempt(() -> computeInScope(number, runScope, records));
    } catch (Throwable e) {
      TensorMemory.releaseAll(records);
      throw e;
    }
  }

  private static long[] computeInScope(long number, long runScope, long[] records)
      throws Exception {
    long[] handles = {};
    try (Region region = Region.openUnder(runScope, "a custom op")) {
      List<Tensor> inputs = List.of(TensorMemory.adoptAll(records));
      Instance instance = Objects.requireNonNull(INSTANCES.get(number));
      List<? extends Tensor> outputs = instance.op().compute(instance.node(), inputs);
      Objects.requireNonNull(outputs, "the op gave null for its outputs");
      handles = new long[outputs.size()];
      for (int i = 0; i < handles.length; i++) {
        Tensor output = Objects.requireNonNull(outputs.get(i), "an output of the op is null");
        handles[i] = TensorMemory.of(output).newHandle();
      }
      return handles;
    } catch (Throwable e) {
      Native.releaseAll(handles, handles.length);
      throw e;
    }
  }

  static void close(long number) {
    Instance instance = INSTANCES.remove(number);
    if (instance != null && instance.op() instanceof AutoCloseable state) {
      try {
        state.close();
      } catch (Exception e) {
        String node = Wording.plain(instance.node().name());
        logger().log(Level.WARNING, "the custom op of node '" + node + "' failed to close", e);
      }
    }
  }

  static void fail(byte[] message) {
    Throwable cause = THROWN.get();
    THROWN.remove();
    String text = new String(message, UTF_8);
    throw cause == null
        ? new TensorFlowException(text)
        : new TensorFlowException(text + ": " + cause, cause);
  }

  /** Runs an op's code outside the caller's scopes, and notes what it throws. */
  private static <T> T attempt(Callable<T> work) throws Exception {
    Region callers = Region.swapCurrent(null);
    try {
      return work.call();
    } catch (Throwable thrown) {
      THROWN.set(thrown);
      if (thrown instanceof InterruptedException) {
        Thread.currentThread().interrupt();
      }
      throw thrown;
    } finally {
      Region.swapCurrent(callers);
    }
  }

  private static CustomOp.Factory factory(CustomNode node) {
    synchronized (FACTORIES) {
      return Objects.requireNonNull(FACTORIES.get(node.op()), "the op has been removed");
    }
  }

  private static CustomNode readNode(Answer answer) throws InvalidProtocolBufferException {
    String name = answer.text();
    String op = answer.text();
    Map<String, AttrValue> attributes = new HashMap<>();
    for (long left = answer.number(); left > 0; left--) {
      attributes.put(answer.text(), AttrValue.parseFrom(answer.bytes()));
    }
    return new CustomNode(name, op, attributes);
  }

  private static System.Logger logger() {
    return System.getLogger("io.tare.graph");
  }
}
