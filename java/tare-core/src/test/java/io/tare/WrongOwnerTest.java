package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.tare.junit.DetectLeaks;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt64;
import io.tare.types.TUint8;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.DataBuffer;
import org.tensorflow.ndarray.buffer.DataBuffers;

/** An object is given to an owner that it doesn't belong to, or as what it is not. */
@DetectLeaks
final class WrongOwnerTest {
  @Test
  void aGraphAndItsSessionRefuseWhatBelongsElsewhere() {
    try (Increment model = new Increment();
        Increment twin = new Increment();
        EagerSession eager = EagerSession.create();
        TFloat32 x = TFloat32.scalarOf(1)) {
      // The twin's nodes have the same names and ids.
      Output<TFloat32> twins = twin.graph.operationOrThrow("sum").output(0);
      Output<TFloat32> eagers = Ops.create(eager).constant(1f).asOutput();
      Map.of("another graph", twins, "an eager session", eagers)
          .forEach(
              (origin, stranger) -> {
                for (Executable use : usesOf(stranger, model, x)) {
                  assertFails(IllegalArgumentException.class, use, origin);
                }
              });
      assertEquals(2, model.apply(1));
    }
  }

  private static List<Executable> usesOf(Output<TFloat32> stranger, Increment model, Tensor x) {
    Output<?> sum = model.graph.outputOrThrow("sum");
    return List.of(
        () -> model.tf.math.neg(stranger),
        () -> model.tf.math.addN(List.of(stranger, stranger)),
        () -> model.tf.withControlDependencies(List.of(stranger)).noOp(),
        () -> model.graph.addGradients(stranger, new Output<?>[] {sum}),
        () -> model.graph.addGradients(sum, new Output<?>[] {stranger}),
        () -> model.graph.subgraphTo(Set.of(stranger)),
        () -> model.graph.subgraphFrom(Set.of(stranger)),
        () -> model.session.runner().feed(stranger, x),
        () -> model.session.runner().fetch(stranger),
        () -> model.session.runner().addTarget(stranger.op()),
        () -> model.session.run(stranger));
  }

  @Test
  void anEagerSessionRefusesANodeAndReadsAnotherSessionsValueWhileThatIsOpen() {
    try (Increment model = new Increment();
        EagerSession eager = EagerSession.create()) {
      Ops tf = Ops.create(eager);
      Output<TFloat32> node = model.graph.operationOrThrow("one").output(0);
      assertFails(IllegalArgumentException.class, () -> tf.math.neg(node), "graph operation");
      assertFails(IllegalStateException.class, node::asTensor, "until a Session fetches it");
      Operand<TFloat32> theirs;
      Operand<TFloat32> ours;
      try (EagerSession other = EagerSession.create()) {
        theirs = Ops.create(other).constant(new float[] {1, 2, 3, 4, 5});
        ours = tf.identity(theirs);
      }
      assertEquals(5, ours.asTensor().getFloat(4));
      assertClosed(() -> tf.identity(theirs));
    }
  }

  @Test
  void aSignatureIsCheckedAgainstEachGraphThatItIsUsedWith() {
    try (Increment model = new Increment();
        SavedModelBundle other = Models.load("v2_counter");
        TFloat32 x = TFloat32.vectorOf(1)) {
      Signature built = Signature.builder().output("y", model.graph.outputOrThrow("one")).build();
      model.session.run(built, Map.of()).close();
      assertFails(IllegalArgumentException.class, () -> other.session().function(built), "lacks");
      SessionFunction misplaced = other.function("add").withNewSession(model.session);
      assertThrows(IllegalArgumentException.class, () -> misplaced.call(x));
    }
  }

  @Test
  void aScopeIsClosedOnAnotherThreadWithTheScopesInsideItStillOpen() {
    TensorScope outer = TensorScope.open();
    TFloat32 outers = TFloat32.scalarOf(1);
    TFloat32 inners;
    try (TensorScope inner = TensorScope.open()) {
      inners = inner.keep(TFloat32.scalarOf(2));
      CompletableFuture.runAsync(outer::close).join();
      assertClosed(outers::getFloat);
      assertClosed(() -> outer.keep(inners));
    }
    try (inners) {
      assertEquals(2, inners.getFloat());
    }
  }

  @Test
  @SuppressWarnings("unchecked") // The mistake under test.
  void aBufferOfWiderElementsIsNotCopiedPastATensorsEnd() {
    int length = 1 << 20;
    DataBuffer<?> longs = DataBuffers.of(new long[length], false, false);
    try (TUint8 bytes = TUint8.tensorOf(Shape.of(length));
        TFloat32 floats = TFloat32.tensorOf(Shape.of(length));
        TInt64 wide = TInt64.tensorOf(Shape.of(length))) {
      DataBuffer<?> nativeLongs = wide.asRawTensor().data().asLongs();
      for (DataBuffer<?> source : List.of(longs, nativeLongs)) {
        assertThrows(ClassCastException.class, () -> bytes.copyFrom((DataBuffer<Byte>) source));
        assertThrows(ClassCastException.class, () -> floats.copyFrom((DataBuffer<Float>) source));
      }
    }
  }
}
