package io.tare;

import io.tare.memory.TensorScope;
import io.tare.model.ManagedModel;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import io.tare.model.SharedModels;
import io.tare.op.Ops;
import io.tare.op.core.Constant;
import io.tare.types.TBfloat16;
import io.tare.types.TBool;
import io.tare.types.TFloat16;
import io.tare.types.TFloat32;
import io.tare.types.TFloat64;
import io.tare.types.TInt32;
import io.tare.types.TInt64;
import io.tare.types.TString;
import io.tare.types.TUint16;
import io.tare.types.TUint8;
import io.tare.types.family.TType;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.buffer.ByteDataBuffer;
import org.tensorflow.ndarray.index.Indices;

/** One of every object that can be closed, with those that stop working when it is. */
final class Specimens {
  /**
   * @param views the owner, and objects that depend on it
   * @param arguments values that suit the views' methods, each for the parameters that it fits
   */
  record Specimen(AutoCloseable owner, List<Object> views, List<Object> arguments) {}

  static final Shape SHAPE = Shape.of(8);

  static final List<Class<? extends TType>> NUMERIC =
      List.of(
          TFloat32.class,
          TFloat64.class,
          TFloat16.class,
          TBfloat16.class,
          TInt32.class,
          TInt64.class,
          TUint8.class,
          TUint16.class,
          TBool.class);

  private Specimens() {}

  static Map<String, Supplier<Specimen>> all() {
    Map<String, Supplier<Specimen>> all = new LinkedHashMap<>();
    for (Class<? extends TType> type : NUMERIC) {
      all.put(type.getSimpleName(), () -> dense(Tensor.of(type, SHAPE)));
    }
    all.put("TString", () -> dense(TString.vectorOf("a", "b", "c", "d", "e", "f", "g", "h")));
    all.put("RawTensor", Specimens::raw);
    all.put("SparseTensor", Specimens::sparse);
    all.put("Graph", Specimens::graph);
    all.put("Session", Specimens::session);
    all.put("Result", Specimens::result);
    all.put("EagerSession", Specimens::eager);
    all.put("ConcreteFunction", Specimens::function);
    all.put("SavedModelBundle", () -> model(Models.load("v2_counter")));
    all.put("shared model", () -> model(SharedModels.acquire(Models.path("v2_counter"))));
    all.put("TensorScope", Specimens::scope);
    all.put("ModelRegistry", Specimens::registry);
    return all;
  }

  private static Specimen dense(TType tensor) {
    return new Specimen(
        tensor, List.of(tensor, ((NdArray<?>) tensor).slice(Indices.flip())), List.of());
  }

  private static Specimen raw() {
    RawTensor tensor = TInt64.tensorOf(SHAPE).asRawTensor();
    ByteDataBuffer bytes = tensor.data();
    List<Object> views =
        List.of(
            tensor,
            bytes,
            bytes.offset(8),
            bytes.window(8).buffer(),
            bytes.asBooleans(),
            bytes.asShorts(),
            bytes.asInts(),
            bytes.asLongs(),
            bytes.asFloats(),
            bytes.asDoubles());
    return new Specimen(tensor, views, List.of());
  }

  private static Specimen sparse() {
    try (TInt64 indices = TInt64.tensorOf(Shape.of(1, 1));
        TFloat32 values = TFloat32.vectorOf(1);
        TInt64 shape = TInt64.vectorOf(SHAPE.asArray())) {
      SparseTensor<TFloat32> tensor = SparseTensor.of(indices, values, shape);
      return new Specimen(tensor, List.of(tensor), List.of());
    }
  }

  private static Specimen graph() {
    Graph graph = new Graph();
    Ops tf = Ops.create(graph);
    Constant<TFloat32> value = tf.withName("value").constant(1f);
    Output<TFloat32> output = tf.math.neg(value).asOutput();
    GraphOperation node = (GraphOperation) output.op();
    List<Object> views = List.of(graph, node, output, ((GraphOperation) value.op()).attributes());
    return new Specimen(graph, views, List.of("value", output, node, tf.scope()));
  }

  private static Specimen session() {
    Increment model = new Increment();
    Output<?> one = model.graph.outputOrThrow("one");
    Signature signature = Signature.builder().output("y", one).build();
    Session session = model.session;
    List<Object> views = List.of(session, session.runner().fetch(one), session.function(signature));
    model.graph.close();
    return new Specimen(session, views, List.of("one", one, one.op(), signature, Map.of()));
  }

  private static Specimen result() {
    try (Increment model = new Increment()) {
      Result result = model.session.runner().fetch("one").run();
      return new Specimen(result, List.of(result), List.of("one"));
    }
  }

  private static Specimen eager() {
    EagerSession session = EagerSession.create();
    Ops tf = Ops.create(session);
    Output<TFloat32> value = tf.math.neg(tf.constant(new float[8])).asOutput();
    List<Object> views = List.of(session, value, value.op(), value.asTensor());
    return new Specimen(session, views, List.of("Neg", value.op(), tf.scope()));
  }

  private static Specimen function() {
    // With two outputs, no made-up call can leave a value in the default eager session.
    ConcreteFunction function =
        ConcreteFunction.create(
            tf -> {
              Operand<TFloat32> x = tf.placeholder(TFloat32.class);
              return Signature.builder().input("x", x).output("y", x).output("z", x).build();
            });
    Ops tf = Ops.create(EagerSession.create());
    return new Specimen(function, List.of(function), List.of(tf, Map.of("x", tf.constant(1f))));
  }

  private static Specimen model(SavedModelBundle model) {
    SessionFunction function = model.function("serving_default");
    List<Object> arguments = List.of("serving_default", inputsOf(function));
    return new Specimen(model, List.of(model, function), arguments);
  }

  private static Specimen scope() {
    TensorScope scope = TensorScope.open();
    TFloat32 member = TFloat32.tensorOf(SHAPE);
    scope.detach();
    return new Specimen(scope, List.of(scope, member), List.of());
  }

  private static Specimen registry() {
    ModelRegistry registry = ModelRegistry.builder().build();
    ModelOptions options = ModelOptions.at(Models.path("v2_counter"));
    ManagedModel model = registry.register("counter", options);
    try (SavedModelBundle lease = model.lease()) {
      List<Object> arguments =
          List.of("serving_default", options, inputsOf(lease.function("serving_default")));
      return new Specimen(registry, List.of(registry, model), arguments);
    }
  }

  /** The tensor belongs to the caller's scope. */
  private static Map<String, Tensor> inputsOf(SessionFunction function) {
    return Map.of(function.signature().inputNames().iterator().next(), TFloat32.vectorOf(1));
  }

  /** The top-level classes, other than the generated ops and protos. */
  static List<Class<?>> classesOfTheLibrary()
      throws IOException, URISyntaxException, ClassNotFoundException {
    Path home = Path.of(Graph.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    try (FileSystem jar = Files.isDirectory(home) ? null : FileSystems.newFileSystem(home)) {
      Path root = jar == null ? home : jar.getPath("/");
      List<Class<?>> classes = new ArrayList<>();
      for (Path file : Models.files(root)) {
        String name = Models.entryName(root, file).replace('/', '.');
        if (name.matches("io\\.tare\\.(?!proto\\.|op\\.(?!custom)\\w+\\.)[\\w.]+\\.class")) {
          String binary = name.substring(0, name.length() - ".class".length());
          classes.add(Class.forName(binary, false, Graph.class.getClassLoader()));
        }
      }
      return classes;
    }
  }
}
