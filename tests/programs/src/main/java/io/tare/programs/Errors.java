package io.tare.programs;

import static io.tare.programs.Transcript.attempt;
import static io.tare.programs.Transcript.print;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.op.Op;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.List;
import org.tensorflow.ndarray.Shape;

/** Makes the mistakes that a service has to tell apart, and goes on serving. */
public final class Errors {
  private Errors() {}

  public static void main(String[] args) {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        TInt32 good = TInt32.vectorOf(0, 2);
        TInt32 far = TInt32.vectorOf(7);
        TFloat32 floats = TFloat32.vectorOf(1)) {
      Ops tf = Ops.create(graph);
      Operand<TInt32> ids = tf.withName("ids").placeholder(TInt32.class);
      tf.withName("y").gather(tf.array(1f, 2f, 3f), ids, tf.constant(0));
      Operand<TFloat32> unset = tf.variable(Shape.scalar(), TFloat32.class);
      Op check = tf.assertThat(tf.constant(false), List.of(tf.constant("no")));

      attempt("no such node", () -> session.runner().fetch("z").run());
      attempt("no such output", () -> session.runner().feed("ids", good).fetch("y:1").run());
      attempt("nothing fed", () -> session.runner().fetch("y").run());
      attempt("wrong type fed", () -> session.runner().feed("ids", floats).fetch("y").run());
      attempt("index out of range", () -> session.runner().feed("ids", far).fetch("y").run());
      attempt("unset variable", () -> session.runner().fetch(tf.math.neg(unset)).run());
      attempt("failed assertion", () -> session.run(check));
      attempt("shapes that clash", () -> tf.math.add(tf.array(1, 2), tf.array(1, 2, 3)));
      attempt("no such op", () -> tf.scope().opBuilder("Absent", "absent").build());
      attempt("a bad name", () -> tf.withName("a b"));
      attempt("a node's value", () -> ids.asTensor());
      attempt("the wrong type expected", () -> ids.asOutput().expect(TFloat32.class));
      attempt("imported twice", () -> graph.importGraphDef(graph.toGraphDef()));
      try (Result result = session.runner().feed("ids", good).fetch("y").run()) {
        print("still serving", result);
        attempt("no such result", () -> result.get(1));
      }
      eagerly(ids);
    }
  }

  private static void eagerly(Operand<TInt32> node) {
    EagerSession session = EagerSession.create();
    Ops tf = Ops.create(session);
    attempt("division by zero", () -> tf.math.div(tf.constant(1), tf.constant(0)));
    attempt("a bad reshape", () -> tf.reshape(tf.array(1, 2, 3), tf.array(2, 2)));
    attempt("not a number", () -> tf.strings.toNumber(tf.constant("one")));
    attempt("not an image", () -> tf.image.decodeJpeg(tf.constant("one")));
    attempt("a singular matrix", () -> tf.linalg.inv(tf.constant(new float[2][2])));
    attempt("a placeholder", () -> tf.placeholder(TInt32.class));
    attempt("a graph's node", () -> tf.identity(node));
    session.close();
    attempt("a closed session", () -> tf.constant(1));
  }
}
