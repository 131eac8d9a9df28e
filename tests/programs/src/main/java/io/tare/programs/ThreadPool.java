package io.tare.programs;

import static io.tare.programs.Transcript.print;

import io.tare.ConcreteFunction;
import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Result;
import io.tare.Session;
import io.tare.SessionFunction;
import io.tare.Signature;
import io.tare.op.Op;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.op.core.VarHandleOp;
import io.tare.proto.ConfigProto;
import io.tare.types.TInt64;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.tensorflow.ndarray.Shape;

/** Serves requests from many threads, through one session, one function and eager sessions. */
public final class ThreadPool {
  private static final int REQUESTS = 200;

  private ThreadPool() {}

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    ConfigProto config =
        ConfigProto.newBuilder()
            .setIntraOpParallelismThreads(1)
            .setAllowSoftPlacement(true)
            .build();
    ExecutorService pool = Executors.newFixedThreadPool(6);
    try (Graph graph = new Graph();
        Session session = new Session(graph, config)) {
      Ops tf = Ops.create(graph);
      Placeholder<TInt64> x = tf.placeholder(TInt64.class);
      Signature signature =
          Signature.builder()
              .input("x", x)
              .output("y", tf.reduceSum(tf.math.square(x), tf.constant(0)))
              .build();
      SessionFunction served = session.function(signature);
      ConcreteFunction function = ConcreteFunction.create(signature, graph);
      VarHandleOp counter = tf.varHandleOp(TInt64.class, Shape.scalar());
      session.run(tf.assignVariableOp(counter, tf.constant(0L)));
      Op count = tf.assignAddVariableOp(counter, tf.constant(1L));

      List<Callable<Long>> requests = new ArrayList<>();
      for (long i = 0; i < REQUESTS; i++) {
        long[] values = {i, i + 1};
        requests.add(
            () -> {
              session.run(count);
              try (TInt64 input = TInt64.vectorOf(values);
                  TInt64 output = (TInt64) served.call(input);
                  EagerSession eager = EagerSession.create()) {
                Ops now = Ops.create(eager);
                return output.getLong()
                    + ((TInt64) now.call(function, now.constantOf(input)).asTensor()).getLong();
              }
            });
      }
      long total = 0;
      for (Future<Long> reply : pool.invokeAll(requests)) {
        total += reply.get();
      }
      print("total", total);
      try (Result result = session.runner().fetch(tf.readVariableOp(counter, TInt64.class)).run()) {
        print("requests", result.get(0));
      }
    } finally {
      pool.shutdown();
    }
  }
}
