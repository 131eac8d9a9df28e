package io.tare.programs;

import static io.tare.programs.Transcript.print;

import io.tare.ConcreteFunction;
import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.Signature;
import io.tare.op.Op;
import io.tare.op.Ops;
import io.tare.op.core.Case;
import io.tare.op.core.If;
import io.tare.op.core.Placeholder;
import io.tare.op.core.While;
import io.tare.types.TBool;
import io.tare.types.TInt32;
import io.tare.types.family.TType;
import java.util.List;
import java.util.function.BiFunction;
import org.tensorflow.ndarray.Shape;

/** Runs branches and loops made of functions, eagerly and in a graph. */
public final class ControlFlow {
  private ControlFlow() {}

  public static void main(String[] args) {
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      build(tf, tf.constant(4)).forEach(result -> print("eager " + result.op().type(), result));
    }
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Placeholder<TInt32> n = tf.placeholder(TInt32.class, Placeholder.shape(Shape.scalar()));
      List<Operand<?>> results = build(tf, n);
      print("nodes", results);
      for (int value : new int[] {0, 1, 5}) {
        try (TInt32 input = TInt32.scalarOf(value)) {
          Session.Runner runner = session.runner().feed(n, input);
          results.forEach(runner::fetch);
          try (Result result = runner.run()) {
            print("for " + value, result);
          }
        }
      }
    }
  }

  private static List<Operand<?>> build(Ops tf, Operand<TInt32> n) {
    ConcreteFunction negate = unary((ops, x) -> ops.math.neg(x));
    ConcreteFunction square = unary((ops, x) -> ops.math.square(x));
    ConcreteFunction checked =
        unary(
            (ops, x) -> {
              Op check = ops.assertThat(ops.math.less(x, ops.constant(100)), List.of(x));
              return ops.withControlDependencies(check).identity(x);
            });
    List<Class<? extends TType>> types = List.of(TInt32.class);
    Operand<TBool> isLarge = tf.math.greater(n, tf.constant(2));
    If either =
        tf.ifOp(isLarge, List.of(n), types, square, negate, If.outputShapes(Shape.scalar()));
    Case chosen = tf.caseOp(n, List.of(n), types, List.of(square, negate, checked));
    While factorial = tf.whileOp(List.of(n, tf.constant(1)), loop(true), loop(false));
    return List.of(
        either.output().get(0),
        chosen.output().get(0),
        factorial.output().get(1),
        tf.statefulPartitionedCall(List.of(n), types, checked).output().get(0));
  }

  private static ConcreteFunction unary(BiFunction<Ops, Operand<TInt32>, Operand<TInt32>> body) {
    return ConcreteFunction.create(
        tf -> {
          Operand<TInt32> x = tf.placeholder(TInt32.class);
          return Signature.builder().input("x", x).output("y", body.apply(tf, x)).build();
        });
  }

  private static ConcreteFunction loop(boolean isCondition) {
    return ConcreteFunction.create(
        tf -> {
          Operand<TInt32> left = tf.placeholder(TInt32.class);
          Operand<TInt32> product = tf.placeholder(TInt32.class);
          Signature.Builder signature = Signature.builder().input("a", left).input("b", product);
          return isCondition
              ? signature.output("more", tf.math.greater(left, tf.constant(0))).build()
              : signature
                  .output("a", tf.math.sub(left, tf.constant(1)))
                  .output("b", tf.math.mul(left, product))
                  .build();
        });
  }
}
