package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TensorFlowException;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.op.custom.CustomOps;
import io.tare.proto.AttrValue;
import io.tare.proto.GraphDef;
import io.tare.proto.NameAttrList;
import io.tare.proto.NodeDef;
import io.tare.types.TFloat32;
import io.tare.types.TUint8;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** With its thread's stack nearly used up, a call works or throws, and loses nothing. */
@SuppressWarnings("InfiniteRecursion") // That is how the end of the stack is found.
final class SmallStackTest {
  @Test
  void callsAtTheEndOfTheStackWorkOrThrow(@TempDir Path scratch) throws Exception {
    ChildJvm.run(
        SmallStackTest.class, "callAtTheEndOfTheStack", "-Xcheck:jni", "-Dscratch=" + scratch);
  }

  @Test
  void aCustomOpThatRunsItselfForEverOverflowsInJava() throws Exception {
    ChildJvm.run(SmallStackTest.class, "recurseThroughAnOp", "-Xcheck:jni");
  }

  static void callAtTheEndOfTheStack() throws Exception {
    List<Runnable> programs = new ArrayList<>(List.of(Workload.values()));
    ConcreteFunction deepest = Workload.nestedNegation(63);
    programs.add(eagerly(tf -> deepest.call(tf, tf.constant(1f))));
    String pattern = "(a|".repeat(80) + "a" + ")*".repeat(80);
    programs.add(eagerly(tf -> tf.strings.regexFullMatch(tf.constant("a"), tf.constant(pattern))));
    programs.add(eagerly(SmallStackTest::codeImages));
    programs.add(SmallStackTest::importNestedAttributes);
    programs.add(SmallStackTest::nestScopes);
    for (Runnable program : programs) {
      // A class whose initializer overflows is lost for good, so they all load on a whole stack.
      program.run();
      StackEnd.tryUntilItWorks(program);
      Workload.assertNothingIsHeld("an overflow in " + program);
      program.run();
    }
    List<TFloat32> open = new ArrayList<>();
    for (int i = 0; i < 200; i++) {
      open.add(TFloat32.vectorOf(1, 2, 3));
    }
    StackEnd.onSmallStack(() -> readAndCloseFromTheEnd(open));
    open.forEach(TFloat32::close);
    open.clear();
    Workload.assertNothingIsHeld("an overflow in close()");
  }

  static void recurseThroughAnOp() throws Exception {
    try (Session session = Workload.sessionOfOneNode("Again")) {
      CustomOps.register("Again", (node, inputs) -> inputs);
      session.runner().fetch("node").run().close();
      CustomOps.remove("Again");
      CustomOps.register(
          "Again", (node, inputs) -> List.of(session.runner().fetch("node").run().get(0)));
      StackEnd.onSmallStack(
          () -> {
            Throwable cause =
                assertThrows(TensorFlowException.class, session.runner().fetch("node")::run);
            while (cause.getCause() != null) {
              cause = cause.getCause();
            }
            Failures.assertMentions(cause.getMessage(), "KiB of free stack");
          });
    }
    Workload.assertNothingIsHeld("an endless recursion");
  }

  /** Each frame on the way back has a little more room, so the overflow falls on every step. */
  private static int readAndCloseFromTheEnd(List<TFloat32> tensors) {
    int next = 0;
    try {
      next = readAndCloseFromTheEnd(tensors);
      if (next < tensors.size()) {
        TFloat32 tensor = tensors.get(next++);
        try (tensor) {
          assertEquals(2, tensor.getFloat(1));
        }
      }
    } catch (StackOverflowError expected) {
      // The next frame goes on with the next tensor.
    }
    return next;
  }

  /** Of all kernels, these have the largest frames. */
  private static void codeImages(Ops tf) {
    Operand<TUint8> image = tf.zeros(tf.array(16, 16, 3), TUint8.class);
    tf.image.decodePng(tf.image.encodePng(image), TUint8.class);
    tf.image.decodeJpeg(tf.image.encodeJpeg(image));
  }

  private static void importNestedAttributes() {
    AttrValue value = AttrValue.getDefaultInstance();
    for (int i = 0; i < 14; i++) {
      NameAttrList.Builder function = NameAttrList.newBuilder().setName("f").putAttr("a", value);
      value = AttrValue.newBuilder().setFunc(function).build();
    }
    NodeDef.Builder node = NodeDef.newBuilder().setName("n").setOp("NoOp").putAttr("_a", value);
    try (Graph graph = new Graph()) {
      graph.importGraphDef(GraphDef.newBuilder().addNode(node).build());
      assertEquals(1, graph.toGraphDef().getNodeCount());
    }
  }

  private static void nestScopes() {
    try (TensorScope outermost = TensorScope.open()) {
      for (int i = 0; i < 990; i++) {
        TensorScope.open();
      }
      TFloat32.vectorOf(1, 2, 3, 4, 5);
      assertTrue(outermost.liveBytes() > 0);
    }
  }

  private static Runnable eagerly(Consumer<Ops> program) {
    return () -> {
      try (EagerSession session = EagerSession.create()) {
        program.accept(Ops.create(session));
      }
    };
  }
}
