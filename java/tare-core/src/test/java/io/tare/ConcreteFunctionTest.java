package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNotEquals;

import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.op.Ops;
import io.tare.proto.AttrValue;
import io.tare.proto.DataType;
import io.tare.proto.GraphDef;
import io.tare.proto.NameAttrList;
import io.tare.types.TInt32;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class ConcreteFunctionTest {
  private static final Class<IllegalArgumentException> BAD = IllegalArgumentException.class;

  private static ConcreteFunction adding(int... amounts) {
    return ConcreteFunction.create(
        tf -> {
          Operand<TInt32> x = tf.placeholder(TInt32.class);
          return signature(x, tf.math.add(x, tf.constant(amounts)));
        });
  }

  private static Signature signature(Operand<?> input, Operand<?> output) {
    return Signature.builder("f").input("x", input).output("y", output).build();
  }

  private static int first(Operand<?> value) {
    return ((TInt32) value.asTensor()).getInt(0);
  }

  @Test
  void functionsWithOneKeyShareANameOnlyIfTheyAreTheSame() {
    assertEquals(adding(1).getDefinedName(), adding(1).getDefinedName());
    assertNotEquals(adding(1).getDefinedName(), adding(2).getDefinedName());
    try (Graph graph = new Graph()) {
      List.of(adding(1), adding(2), adding(1)).forEach(graph::attachFunction);
      assertEquals(2, graph.getFunctions().size());
    }
  }

  @Test
  void aDifferentFunctionUnderATakenNameIsRefused() {
    ConcreteFunction function = adding(1);
    GraphDef.Builder other = GraphDef.newBuilder();
    other.getLibraryBuilder().addFunction(adding(2).getFunctionDef());
    other
        .getLibraryBuilder()
        .getFunctionBuilder(0)
        .getSignatureBuilder()
        .setName(function.getDefinedName());
    try (Graph graph = new Graph()) {
      graph.importGraphDef(other.build());
      assertFails(BAD, () -> graph.attachFunction(function), "different function");
    }
  }

  @Test
  void aFunctionCanStartInTheMiddleOfAGraphAndOutlivesIt() {
    ConcreteFunction function;
    try (Graph graph = new Graph()) {
      Ops tf = Ops.create(graph);
      Operand<TInt32> middle = tf.math.square(tf.withName("start").placeholder(TInt32.class));
      Operand<TInt32> end = tf.withControlDependencies(middle).math.neg(middle);
      function = ConcreteFunction.create(signature(middle, end), graph);
      Signature loose = Signature.builder().output("y", end).build();
      assertFails(BAD, () -> ConcreteFunction.create(loose, graph), "'start'", "not one of the");
      Signature byReference = signature(middle, tf.variable(Shape.scalar(), TInt32.class));
      assertFails(BAD, () -> ConcreteFunction.create(byReference, graph), "reference variable");
    }
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      assertEquals(-3, first(tf.call(function, tf.array(3))));
    }
  }

  @Test
  void aFailedCallLeavesTheFunctionWorkingUntilItsSessionCloses() {
    ConcreteFunction function = adding(1, 2);
    EagerSession session = EagerSession.create();
    Ops tf = Ops.create(session);
    Operand<TInt32> five = tf.constant(5);
    assertFails(BAD, () -> tf.call(function, tf.array(1, 2, 3)), "Add");
    assertFails(BAD, () -> tf.call(function, tf.constant(1f)), "'x'", "DT_INT32", "DT_FLOAT");
    assertEquals(6, first(tf.call(function, five)));
    session.close();
    assertClosed(() -> tf.call(function, five));
  }

  @Test
  void anEagerOpFindsAnAttachedFunctionByName() {
    ConcreteFunction function = adding(1);
    NameAttrList.Builder name = NameAttrList.newBuilder().setName(function.getDefinedName());
    AttrValue reference = AttrValue.newBuilder().setFunc(name).build();
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      OperationBuilder call =
          tf.scope()
              .opBuilder("PartitionedCall", "call")
              .addInputList(new Output<?>[] {tf.constant(1).asOutput()})
              .setAttr("Tout", new DataType[] {DataType.DT_INT32});
      assertFails(BAD, () -> call.setAttr("f", reference), function.getDefinedName());
      session.attachFunction(function);
      assertEquals(2, first(call.setAttr("f", reference).build().output(0)));
    }
  }

  @Test
  void anEagerSessionKeepsOnlyItsLatestFunctions() throws InterruptedException {
    int[] amounts = new int[4096];
    int count = 400;
    long before = NativeMemory.stats().liveBytes();
    try (EagerSession session = EagerSession.create()) {
      Ops tf = Ops.create(session);
      for (int i = 0; i < count; i++) {
        amounts[0] = i;
        assertEquals(i + 1, first(tf.call(adding(amounts), tf.constant(1))));
      }
      long halfOfAll = count / 2L * amounts.length * Integer.BYTES;
      Garbage.collectUntil(() -> NativeMemory.stats().liveBytes() - before < halfOfAll);
    }
  }
}
