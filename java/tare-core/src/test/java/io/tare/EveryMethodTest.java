package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.Specimens.Specimen;
import io.tare.junit.DetectLeaks;
import io.tare.memory.TensorScope;
import io.tare.model.ModelInfo;
import io.tare.model.ModelUnavailableException;
import io.tare.model.SharedModels;
import io.tare.op.Ops;
import io.tare.types.TString;
import java.io.IOException;
import java.lang.reflect.Modifier;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CyclicBarrier;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.tensorflow.ndarray.NdArray;

/** Finds each public method of each object that can be closed, and so covers new ones too. */
@DetectLeaks
final class EveryMethodTest {
  private static final int ROUNDS = 5;

  /** These only describe an object or make a view of it, and so work after it is closed. */
  private static final Set<String> NEED_NO_MEMORY =
      Set.of(
          """
          addTarget asBooleans asBytes asDoubles asFloats asInts asLongs asOutput asRawTensor
          asShorts asTypedTensor attributes baseScope budgetBytes checkInput completeSubgraph
          containsKey dataType denseShape detach elements env environmentType equals feed fetch
          find function functions getIndices getMetadata getProfile getValues graph hashCode index
          indices isClosed isEager isEmpty isGraph isInitializer isOpEnabled isReadOnly isSparse
          keySet liveBytes metaGraphDef models name narrow numOutputs offset op options output
          outputList peakBytes rank remove removeListener runner scalars session setOptions shape
          signature signatures size slice status streamOfDoubles streamOfInts streamOfLongs
          streamOfObjects subgraphTo subgraphToOps toString type using values window
          withNewSession
          withShape
          """
              .strip()
              .split("\\s+"));

  @TempDir Path scratch;
  private final Queue<AutoCloseable> opened = new ConcurrentLinkedQueue<>();
  private final Set<String> faults = new TreeSet<>();
  private TensorScope scope;

  static Set<String> kinds() {
    return Specimens.all().keySet();
  }

  @BeforeEach
  void openScope() {
    scope = TensorScope.open();
  }

  @AfterEach
  void closeAll() throws Exception {
    for (AutoCloseable each : opened) {
      each.close();
    }
    scope.close();
    assertEquals("", String.join("\n", faults));
  }

  @Test
  void thereIsASpecimenOfEveryPublicTypeThatCanBeClosed() throws Exception {
    List<Object> owners = kinds().stream().<Object>map(kind -> make(kind).owner()).toList();
    for (Class<?> type : Specimens.classesOfTheLibrary()) {
      boolean isPublic =
          Modifier.isPublic(type.getModifiers()) && !type.getName().contains(".internal.");
      if (isPublic && AutoCloseable.class.isAssignableFrom(type)) {
        assertTrue(owners.stream().anyMatch(type::isInstance), type.getName());
      }
    }
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void whatWorkedSaysThatItIsClosed(String kind) throws Exception {
    List<Invocation> before = callsOf(make(kind));
    Specimen specimen = make(kind);
    List<Invocation> after = callsOf(specimen);
    specimen.owner().close();
    specimen.owner().close();
    for (int i = 0; i < after.size(); i++) {
      Invocation call = after.get(i);
      boolean worked = attempt(before.get(i)) == null;
      Throwable thrown = attempt(call);
      boolean isExcused = thrown == null && needsNoMemory(call);
      if (worked && !isExcused && !saysClosed(thrown)) {
        faults.add(call + " gave " + thrown);
      }
    }
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void absurdArgumentsAreRefusedOrHarmless(String kind) {
    callsOf(make(kind)).forEach(this::attemptAbsurdly);
  }

  @Test
  void factoriesAndBuildersRefuseAbsurdArgumentsToo() {
    List<Object> targets = new ArrayList<>(Specimens.NUMERIC);
    targets.addAll(List.of(TString.class, Tensor.class, SparseTensor.class, Device.class));
    targets.addAll(List.of(SavedModelBundle.class, SharedModels.class, ModelInfo.class));
    targets.add(SavedModelBundle.loader(Models.path("v2_counter")));
    targets.add(SavedModelBundle.exporter(scratch.toString()));
    callsOf(new Specimen(scope, targets, List.of())).forEach(this::attemptAbsurdly);
    for (String kind : List.of("Graph", "EagerSession")) {
      Specimen specimen = make(kind);
      Ops tf = Ops.create((ExecutionEnvironment) specimen.owner());
      // A builder keeps what it is told, so each mistake gets one of its own.
      OperationBuilder model = tf.scope().opBuilder("NoOp", "model");
      for (Invocation call : Invocation.allOf(model, List.of("_any"), scratch)) {
        for (Invocation absurd : call.absurdVariants()) {
          OperationBuilder builder = tf.scope().opBuilder("NoOp", "node");
          attempt(new Invocation(builder, absurd.method(), absurd.arguments()));
          try {
            builder.build();
          } catch (RuntimeException e) {
            note(absurd, e);
          }
        }
      }
    }
  }

  @ParameterizedTest
  @MethodSource("kinds")
  void twoThreadsCloseItWhileTheyAndAThirdUseIt(String kind) throws Exception {
    for (int round = 0; round < ROUNDS; round++) {
      Specimen specimen = make(kind);
      List<Invocation> calls = callsOf(specimen);
      int closeAt = calls.size() * round / ROUNDS;
      CyclicBarrier start = new CyclicBarrier(3);
      CyclicBarrier closing = new CyclicBarrier(2);
      Callable<Void> user =
          () -> {
            start.await();
            calls.forEach(this::attempt);
            return null;
          };
      Callable<Void> closer =
          () -> {
            start.await();
            calls.subList(0, closeAt).forEach(this::attempt);
            closing.await();
            specimen.owner().close();
            return null;
          };
      runTogether(List.of(user, closer, closer));
    }
  }

  private void runTogether(List<Callable<Void>> tasks) throws Exception {
    List<FutureTask<Void>> running = new ArrayList<>();
    for (Callable<Void> task : tasks) {
      running.add(new FutureTask<>(scope.wrap(task)));
      new Thread(running.get(running.size() - 1)).start();
    }
    for (FutureTask<Void> task : running) {
      task.get();
    }
  }

  private Specimen make(String kind) {
    Specimen specimen = Specimens.all().get(kind).get();
    opened.add(specimen.owner());
    return specimen;
  }

  private List<Invocation> callsOf(Specimen specimen) {
    Stream<List<Invocation>> lists =
        specimen.views().stream()
            .map(view -> Invocation.allOf(view, specimen.arguments(), scratch));
    // The array library fills a sparse array by replacing its parts with arrays on the heap.
    return lists
        .flatMap(Collection::stream)
        .filter(
            call -> !(call.target() instanceof SparseTensor && call.toString().contains("From")))
        .toList();
  }

  private void attemptAbsurdly(Invocation call) {
    call.absurdVariants().forEach(this::attempt);
  }

  private Throwable attempt(Invocation call) {
    Throwable thrown = call.attempt(opened::add);
    note(call, thrown);
    return thrown;
  }

  /** Whatever the call, it may throw only an ordinary exception. */
  private void note(Invocation call, Throwable thrown) {
    boolean isOrdinary = thrown instanceof RuntimeException || thrown instanceof IOException;
    if (thrown != null && (!isOrdinary || thrown.toString().contains("a bug in Tare"))) {
      synchronized (faults) {
        faults.add(call + " threw " + thrown);
      }
    }
  }

  private static boolean needsNoMemory(Invocation call) {
    String name = call.method().getName();
    return NEED_NO_MEMORY.contains(name)
        || (call.target() instanceof NdArray && name.equals("get"))
        || call.target() instanceof ConcreteFunction;
  }

  private static boolean saysClosed(Throwable thrown) {
    boolean isOfTheKind =
        thrown instanceof IllegalStateException || thrown instanceof ModelUnavailableException;
    return isOfTheKind && thrown.getMessage().contains("closed");
  }
}
