package io.tare;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.memory.NativeMemory;
import io.tare.memory.TensorScope;
import io.tare.op.Ops;
import io.tare.op.core.Variable;
import io.tare.op.custom.CustomOps;
import io.tare.proto.GraphDef;
import io.tare.proto.NodeDef;
import io.tare.types.TFloat32;
import io.tare.types.TString;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/**
 * Short programs that between them use every kind of object, check their answers and close all that
 * they open. Scenarios in a {@link ChildJvm} disturb them. They write under {@code -Dscratch}.
 */
enum Workload implements Runnable {
  TENSORS {
    @Override
    void perform() {
      try (TFloat32 kept = TensorScope.tidy(() -> TFloat32.vectorOf(1, 2));
          TString text = TString.vectorOf("a", "b")) {
        assertEquals(2, kept.getFloat(1));
        assertEquals("b", text.getObject(1));
      }
    }
  },
  LOAD {
    @Override
    void perform() throws IOException {
      try (SavedModelBundle model = Models.load("vocabulary_asset");
          SavedModelBundle copy = model.forServing();
          SavedModelBundle zipped = SavedModelBundle.loader(Models.zip("v2_counter", "")).load()) {
        Models.assertKnowsWords(copy);
        assertEquals(1, Models.total(zipped));
      }
    }
  },
  RUN {
    @Override
    void perform() {
      try (Graph graph = new Graph();
          Session session = new Session(graph)) {
        Ops tf = Ops.create(graph);
        Variable<TFloat32> x = tf.variable(tf.withInitScope().constant(3f));
        Output<?> slope = graph.addGradients(tf.math.square(x).y(), new Output<?>[] {x.ref()})[0];
        try (Result result = session.runner().fetch(slope).fetch(x).runAndProfile()) {
          assertEquals(6, ((TFloat32) result.get(0)).getFloat());
        }
      }
    }
  },
  EAGER {
    @Override
    void perform() {
      try (EagerSession session = EagerSession.create()) {
        Ops tf = Ops.create(session);
        Operand<TFloat32> pair = tf.math.neg(tf.constant(new float[] {1, 2}));
        Operand<?> second = nestedNegation(1).call(tf, tf.unstack(pair, 2L).output().get(1));
        assertEquals(2, ((TFloat32) second.asTensor()).getFloat());
      }
    }
  },
  SAVE {
    @Override
    void perform() throws IOException {
      Path folder = Files.createTempDirectory(Path.of(System.getProperty("scratch")), "save");
      try (SavedModelBundle model = Models.load("v2_counter")) {
        model.session().save(folder.resolve("checkpoint").toString());
        Models.addToTotal(model, 5);
        model.session().restore(folder.resolve("checkpoint").toString());
        model.export(folder.resolve("model"));
      }
      try (SavedModelBundle model = SavedModelBundle.load(folder.resolve("model"))) {
        assertArrayEquals(new float[] {3}, Models.apply(model.function("serving_default"), 1));
      }
    }
  },
  CUSTOM_OP {
    @Override
    void perform() {
      Echo.register();
      try (Session session = sessionOfOneNode("Echo");
          Result result = session.runner().fetch("node").run()) {
        assertEquals(7, ((TFloat32) result.get(0)).getFloat());
      }
    }
  };

  private static final class Echo {
    private static boolean isRegistered;

    static synchronized void register() {
      if (!isRegistered) {
        CustomOps.register("Echo", (node, inputs) -> List.of(inputs.get(0), TString.scalarOf("")));
        isRegistered = true;
      }
    }
  }

  abstract void perform() throws IOException;

  @Override
  public void run() {
    try {
      perform();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Asserts that nothing is held, once the cleaner has had what failed calls dropped. */
  static void assertNothingIsHeld(String context) {
    Garbage.trimUntil(Workload::isNothingHeld);
    assertTrue(isNothingHeld(), () -> context + " lost memory:\n" + NativeMemory.report());
  }

  private static boolean isNothingHeld() {
    return NativeMemory.stats().liveBytes() == 0 && NativeMemory.stats().liveTensors() == 0;
  }

  /** A session whose node {@code node} gives the float 7 to an op. */
  static Session sessionOfOneNode(String op) {
    try (Graph graph = new Graph()) {
      Ops.create(graph).withName("seven").constant(7f);
      GraphDef.Builder nodes = graph.toGraphDef().toBuilder();
      nodes.addNode(NodeDef.newBuilder().setName("node").setOp(op).addInput("seven"));
      try (Graph whole = new Graph()) {
        whole.importGraphDef(nodes.build());
        return new Session(whole);
      }
    }
  }

  /** A function that negates a float, at the bottom of so many calls. */
  static ConcreteFunction nestedNegation(int depth) {
    ConcreteFunction inner = depth == 1 ? null : nestedNegation(depth - 1);
    return ConcreteFunction.create(
        tf -> {
          Operand<TFloat32> x = tf.placeholder(TFloat32.class);
          Operand<?> y = inner == null ? tf.math.neg(x) : inner.call(tf, x);
          return Signature.builder().input("x", x).output("y", y).build();
        });
  }
}
