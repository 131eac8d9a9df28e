package io.tare;

import static io.tare.Failures.assertClosed;
import static io.tare.Failures.assertFails;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint8;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import org.junit.jupiter.api.Test;
import org.tensorflow.ndarray.Shape;

@DetectLeaks
final class TensorScopeTest {
  private record Pair(TInt32 first, Map<String, List<TInt32>> others) {}

  @Test
  void tensorsResultsAndEagerSessionsCloseWithItButGraphsAndSessionsDoNot() {
    Increment model;
    TFloat32 input;
    Result result;
    Operand<TInt32> eager;
    try (TensorScope scope = TensorScope.open()) {
      model = new Increment();
      input = TFloat32.scalarOf(1);
      result = model.run(input);
      eager = Ops.create(EagerSession.create()).constant(1);
      assertEquals(8, scope.liveBytes());
    }
    assertClosed(input::getFloat);
    assertClosed(result.get(0)::numBytes);
    assertClosed(eager::asTensor);
    assertEquals(3, model.apply(2));
    model.close();
  }

  @Test
  void aKeptTensorPassesToTheScopeAroundAndThenToTheCaller() {
    TInt32 passed;
    TString kept;
    try (TensorScope outer = TensorScope.open("outer")) {
      try (TensorScope inner = TensorScope.open("inner")) {
        passed = inner.keep(TInt32.scalarOf(1));
        kept = outer.keep(TString.scalarOf("kept"));
        assertSame(kept, inner.keep(kept));
      }
      assertEquals(1, passed.getInt());
    }
    assertClosed(passed::getInt);
    assertEquals("kept", kept.getObject());
    assertTrue(
        NativeMemory.owners().children().stream().noneMatch(o -> o.name().contains("outer")));
    kept.close();
  }

  @Test
  void keepingWhatAnOuterScopeOwnsChangesNothing() {
    TInt32 tensor;
    try (TensorScope outer = TensorScope.open()) {
      tensor = TInt32.scalarOf(1);
      TensorScope.tidy(() -> tensor);
    }
    assertClosed(tensor::getInt);
  }

  @Test
  void tidyKeepsTheTensorsInsideWhatIsReturned() {
    List<TInt32> scratch = new ArrayList<>();
    Pair pair =
        TensorScope.tidy(
            () -> {
              scratch.add(TInt32.scalarOf(0));
              return new Pair(TInt32.scalarOf(1), Map.of("a", List.of(TInt32.scalarOf(2))));
            });
    assertClosed(scratch.get(0)::getInt);
    try (TInt32 first = pair.first;
        TInt32 second = pair.others.get("a").get(0)) {
      assertEquals(3, first.getInt() + second.getInt());
    }
  }

  @Test
  void resultsSparseTensorsAndEagerValuesCanBeKept() {
    try (Increment model = new Increment();
        TensorScope outer = TensorScope.open()) {
      Result result = TensorScope.tidy(() -> model.run(TFloat32.scalarOf(1)));
      TInt32 eager =
          TensorScope.tidy(() -> Ops.create(EagerSession.create()).constant(7).asTensor());
      SparseTensor<TInt32> sparse =
          TensorScope.tidy(
              () ->
                  SparseTensor.of(
                      TInt64.tensorOf(Shape.of(1, 1)), TInt32.vectorOf(5), TInt64.vectorOf(3)));
      assertEquals(2, ((TFloat32) result.get(0)).getFloat());
      assertEquals(7, eager.getInt());
      assertEquals(5, sparse.values().getInt(0));
    }
  }

  @Test
  void tidyClosesEverythingIfTheWorkThrows() {
    Supplier<TInt32> failing = () -> TInt32.scalarOf(TInt32.vectorOf(1).getInt(5));
    assertFails(IndexOutOfBoundsException.class, () -> TensorScope.tidy(failing));
    assertEquals(Optional.empty(), TensorScope.current());
  }

  @Test
  void closingOutOfOrderOrTwiceLosesNothing() {
    TensorScope outer = TensorScope.open();
    TInt32 first = TInt32.scalarOf(1);
    TensorScope inner = TensorScope.open();
    TInt32 second = TInt32.scalarOf(2);
    outer.close();
    assertClosed(first::getInt);
    assertClosed(second::getInt);
    try (TInt32 later = TInt32.scalarOf(3)) {
      inner.close();
      outer.close();
      assertEquals(3, later.getInt());
      assertClosed(() -> inner.keep(later));
    }
  }

  @Test
  void aScopeThatAnotherThreadClosedTakesNothingMore() {
    TensorScope scope = TensorScope.open();
    TInt32 early = TInt32.scalarOf(1);
    CompletableFuture.runAsync(scope::close).join();
    assertClosed(early::getInt);
    assertEquals(Optional.empty(), TensorScope.current());
  }

  @Test
  void aLimitCoversInnerScopesResultsAndEagerValuesAndNamesItself() {
    try (Increment model = new Increment();
        TFloat32 large = TFloat32.tensorOf(Shape.of(1000));
        TensorScope scope = TensorScope.open("request\n7", 3000);
        TensorScope inner = TensorScope.open("inner");
        TUint8 held = TUint8.tensorOf(Shape.of(2000))) {
      String[] phrases = {"scope 'request?7' may use 2.9 KiB", "scope 'inner' 2.0 KiB"};
      Class<TFResourceExhaustedException> refusal = TFResourceExhaustedException.class;
      assertFails(refusal, () -> TUint8.tensorOf(Shape.of(1001)), phrases);
      assertFails(refusal, () -> model.run(large), phrases);
      assertFails(refusal, () -> Ops.create(EagerSession.create()).constant(new int[999]), phrases);
      TUint8.tensorOf(Shape.of(1000));
      assertEquals(3000, scope.peakBytes());
    }
    assertFails(IllegalArgumentException.class, () -> TensorScope.open("none", 0), "positive");
  }

  @Test
  void aScopeFollowsOnlyTheTasksThatItWraps() throws Exception {
    ExecutorService pool = Executors.newSingleThreadExecutor();
    TInt32 wrapped;
    TInt32 executed;
    TInt32 plain;
    try (TensorScope scope = TensorScope.open()) {
      wrapped = pool.submit(scope.wrap(() -> TInt32.scalarOf(1))).get();
      executed =
          CompletableFuture.supplyAsync(() -> TInt32.scalarOf(2), scope.executor(pool)).get();
      plain = pool.submit(() -> TInt32.scalarOf(3)).get();
      assertEquals(3, wrapped.getInt() + executed.getInt());
    } finally {
      pool.shutdown();
    }
    assertClosed(wrapped::getInt);
    assertEquals(3, plain.getInt());
    plain.close();
  }

  @Test
  void aTaskThatOutlivesItsScopeStillWorksAndLeavesNothing() throws Exception {
    Callable<Integer> late;
    try (TensorScope scope = TensorScope.open()) {
      late = scope.wrap(() -> TInt32.scalarOf(4).getInt());
    }
    assertEquals(4, late.call());
  }

  @Test
  void scopesThatAreNeverClosedEndInAnErrorNotACrash() {
    try (TensorScope outermost = TensorScope.open()) {
      for (int depth = 1; depth < 1000; depth++) {
        TensorScope.open();
      }
      assertEquals(1, TInt32.vectorOf(new int[100]).rank());
      assertFails(IllegalStateException.class, TensorScope::open, "1000 scopes");
    }
  }

  @Test
  void whatAScopeWillCloseIsNoLeakAndTheDefaultSessionIsNobodys() throws Exception {
    assertEquals("", ChildJvm.run(TensorScopeTest.class, "dropInScope"));
  }

  static void dropInScope() {
    try (TensorScope scope = TensorScope.open("long", 1 << 20)) {
      assertEquals(1, Ops.create().constant(1).asTensor().getInt());
      TUint8.tensorOf(Shape.of(1000));
      NativeMemory.trim();
      assertEquals(0, scope.liveBytes());
    }
    assertEquals(0, NativeMemory.stats().reclaimedLeaks());
    assertEquals(2, Ops.create().constant(2).asTensor().getInt());
  }
}
