package io.tare.junit;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Tensor;
import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.types.TInt32;
import java.util.Arrays;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Nested;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Each test launches the class after it, and checks who failed. */
final class LeakDetectorTest {
  private static final Map<String, String> PARALLEL =
      Map.of(
          "junit.jupiter.execution.parallel.enabled", "true",
          "junit.jupiter.execution.parallel.mode.default", "concurrent",
          "junit.jupiter.execution.parallel.config.strategy", "fixed",
          "junit.jupiter.execution.parallel.config.fixed.parallelism", "6");

  @Test
  void aTestThatLeavesAnythingOpenFailsWithEachObjectAndItsLine() {
    Map<String, String> failures = launch(Map.of(), Simple.class);
    assertEquals(Set.of("leaky()", "collected()", "onAPool()"), failures.keySet());
    assertMentions(
        failures.get("leaky()"),
        "leaky() left 5 objects",
        "3 x tensor int32[2] (24 B) made at io.tare.junit.LeakDetectorTest$Simple.leaky(",
        "the graph of LeakDetectorTest.java:",
        "an eager session");
    assertMentions(failures.get("collected()"), "since garbage-collected");
  }

  @DetectLeaks
  static class Simple extends WithPool {
    @Test
    void leaky() {
      for (int i = 0; i < 3; i++) {
        TInt32.vectorOf(1, 2);
      }
      Ops.create(new Graph());
      EagerSession.create();
    }

    @Test
    void collected() {
      TInt32.scalarOf(1);
      NativeMemory.trim();
    }

    @Test
    void onAPool() throws Exception {
      pool.submit(() -> TInt32.scalarOf(1)).get();
    }

    @Test
    void clean() {
      TensorScope.tidy(() -> TInt32.scalarOf(Ops.create().constant(1).asTensor().getInt()).rank());
    }
  }

  @Test
  void fixturesLiveForTheirClassAndAreCheckedAfterIt() {
    Map<String, String> failures = launch(Map.of(), Fixtures.class, Closed.class);
    assertEquals(Set.of("LeakDetectorTest$Fixtures"), failures.keySet());
    assertMentions(
        failures.get("LeakDetectorTest$Fixtures"), "left 2 objects", "int32[1]", "int32[2]");
  }

  @DetectLeaks
  static class Fixtures {
    static final Tensor CLOSED = TInt32.scalarOf(1);

    @BeforeAll
    static void open() {
      TInt32.vectorOf(1);
    }

    @Test
    void makesFixturesLate() {
      LeakDetector.forClass(() -> TInt32.vectorOf(1, 2));
      LeakDetector.unwatched(() -> TInt32.vectorOf(1, 2, 3));
    }

    @AfterAll
    static void close() {
      CLOSED.close();
    }
  }

  @DetectLeaks
  @TestInstance(TestInstance.Lifecycle.PER_CLASS)
  static class Closed {
    @AutoClose static final Tensor SHARED = TInt32.scalarOf(1);
    @AutoClose final Tensor own = TInt32.scalarOf(2);

    @Nested
    class Inner {
      @AutoClose Tensor each;

      @BeforeEach
      void open() {
        each = TInt32.scalarOf(3);
      }

      @Test
      void usesThem() {
        assertEquals(12, SHARED.numBytes() + own.numBytes() + each.numBytes());
      }
    }
  }

  @Test
  void inParallelATestAnswersForItsThreadsAndTasksAndItsClassForTheRest() {
    Map<String, String> failures = launch(PARALLEL, Together.class);
    assertEquals(
        Set.of("own()", "started()", "wrapped()", "LeakDetectorTest$Together"), failures.keySet());
    assertMentions(failures.get("own()"), "left 1 object", "int32[1]");
    assertMentions(failures.get("started()"), "left 1 object", "int32[2]");
    assertMentions(failures.get("wrapped()"), "left 1 object", "int32[3]");
    assertMentions(failures.get("LeakDetectorTest$Together"), "left 1 object", "int32[4]");
  }

  @DetectLeaks
  static class Together extends WithPool {
    static final CyclicBarrier ALL = new CyclicBarrier(5);

    @BeforeEach
    void meet() throws Exception {
      ALL.await(60, SECONDS);
    }

    @Test
    void own() throws Exception {
      TInt32.vectorOf(1);
      meet();
    }

    @Test
    void started() throws Exception {
      Thread thread = new Thread(() -> TInt32.vectorOf(1, 2));
      thread.start();
      thread.join();
      meet();
    }

    @Test
    void wrapped() throws Exception {
      pool.submit(LeakDetector.wrap(() -> TInt32.vectorOf(1, 2, 3))).get();
      meet();
    }

    @Test
    void stray() throws Exception {
      pool.submit(() -> TInt32.vectorOf(1, 2, 3, 4)).get();
      meet();
    }

    @Test
    void innocent() throws Exception {
      try (TInt32 held = TInt32.scalarOf(1)) {
        meet();
      }
    }
  }

  @Test
  void itCanBeSwitchedOnForEveryTest() {
    assertEquals(Set.of(), launch(Map.of(), Unmarked.class).keySet());
    Map<String, String> everywhere =
        Map.of("junit.jupiter.extensions.autodetection.enabled", "true");
    assertEquals(Set.of("leaky()"), launch(everywhere, Unmarked.class).keySet());
  }

  static class Unmarked {
    @Test
    void leaky() {
      TInt32.scalarOf(1);
    }
  }

  @Test
  void theLedgerIsCheckedOnRequest() {
    NativeMemory.trim();
    Map<String, String> failures = launch(Map.of(LeakDetector.CHECK_LEDGER, "true"), Rising.class);
    assertMentions(failures.get("holdsAValue()"), "live bytes rose by 3.9 KiB");
  }

  @DetectLeaks
  static class Rising {
    static Object value;

    @Test
    void holdsAValue() {
      value = Ops.create().constant(new int[1000]);
    }
  }

  /** Its thread starts before any test, and so belongs to none. */
  abstract static class WithPool {
    static ExecutorService pool;

    @BeforeAll
    static void startPool() throws Exception {
      pool = Executors.newSingleThreadExecutor();
      pool.submit(() -> {}).get();
    }

    @AfterAll
    static void stopPool() {
      pool.shutdown();
    }
  }

  static void assertMentions(String text, String... phrases) {
    Arrays.stream(phrases).forEach(phrase -> assertTrue(text.contains(phrase), text));
  }

  /** The messages of the tests and classes that failed, by their names. */
  private static Map<String, String> launch(Map<String, String> parameters, Class<?>... classes) {
    Map<String, String> failures = new ConcurrentHashMap<>();
    TestExecutionListener listener =
        new TestExecutionListener() {
          @Override
          public void executionFinished(TestIdentifier test, TestExecutionResult result) {
            result.getThrowable().ifPresent(e -> failures.put(test.getDisplayName(), e.toString()));
          }
        };
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request()
                .selectors(Arrays.stream(classes).map(DiscoverySelectors::selectClass).toList())
                .configurationParameters(parameters)
                .build(),
            listener);
    return failures;
  }
}
