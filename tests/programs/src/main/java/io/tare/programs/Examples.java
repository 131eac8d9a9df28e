package io.tare.programs;

import static io.tare.programs.Transcript.attempt;
import static io.tare.programs.Transcript.print;

import com.google.protobuf.ByteString;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.op.io.ParseExample;
import io.tare.proto.BytesList;
import io.tare.proto.Example;
import io.tare.proto.Feature;
import io.tare.proto.Features;
import io.tare.proto.FloatList;
import io.tare.proto.Int64List;
import io.tare.types.TFloat32;
import io.tare.types.TString;
import java.util.Arrays;
import java.util.List;
import java.util.function.Consumer;
import org.tensorflow.ndarray.NdArrays;
import org.tensorflow.ndarray.Shape;

/** A ranking service: builds tf.Example records, and parses and scores them in a graph. */
public final class Examples {
  private Examples() {}

  public static void main(String[] args) {
    try (Graph graph = new Graph();
        Session session = new Session(graph)) {
      Ops tf = Ops.create(graph);
      Placeholder<TString> records = tf.placeholder(TString.class, Placeholder.shape(Shape.of(-1)));
      Operand<TString> none =
          tf.reshape(tf.slice(tf.array(""), tf.array(0), tf.array(0)), tf.array(0));
      ParseExample parsed =
          tf.io.parseExample(
              records,
              none,
              tf.array("tags"),
              tf.array("age", "position"),
              none,
              List.of(tf.constant(-1L), tf.constant(new float[0])),
              1L,
              List.of(TString.class),
              List.of(),
              List.of(),
              List.of(Shape.scalar(), Shape.of(2)));
      Operand<TFloat32> position = parsed.denseValues().get(1).expect(TFloat32.class);
      Operand<TFloat32> age = tf.dtypes.cast(parsed.denseValues().get(0), TFloat32.class);
      Operand<TFloat32> score =
          tf.withName("score")
              .math
              .sigmoid(tf.math.div(tf.reduceSum(position, tf.constant(1)), age));
      print("static shapes", List.of(position.shape(), parsed.sparseIndices().get(0).shape()));

      Consumer<byte[][]> serve =
          batch -> {
            try (TString input = TString.tensorOfBytes(NdArrays.vectorOfObjects(batch));
                Result result =
                    session
                        .runner()
                        .feed(records, input)
                        .fetch(score)
                        .fetch(parsed.sparseIndices().get(0))
                        .fetch(parsed.sparseValues().get(0))
                        .run()) {
              print("scores", result);
            }
          };
      Features.Builder full =
          at(1.5f, 20f).putFeature("age", age(30)).putFeature("tags", tags("new", "sale"));
      serve.accept(new byte[][] {record(full), record(at(0.5f, 1f))});
      attempt("a feature of the wrong length", () -> serve.accept(new byte[][] {record(at(1f))}));
      attempt(
          "a missing feature", () -> serve.accept(new byte[][] {record(Features.newBuilder())}));
      attempt("not a record", () -> serve.accept(new byte[][] {{10, 100, 3}}));
    }
  }

  private static Features.Builder at(Float... coordinates) {
    FloatList.Builder values = FloatList.newBuilder().addAllValue(List.of(coordinates));
    return Features.newBuilder()
        .putFeature("position", Feature.newBuilder().setFloatList(values).build());
  }

  private static Feature age(long years) {
    return Feature.newBuilder().setInt64List(Int64List.newBuilder().addValue(years)).build();
  }

  private static Feature tags(String... tags) {
    BytesList.Builder values = BytesList.newBuilder();
    Arrays.stream(tags).map(ByteString::copyFromUtf8).forEach(values::addValue);
    return Feature.newBuilder().setBytesList(values).build();
  }

  private static byte[] record(Features.Builder features) {
    return Example.newBuilder().setFeatures(features).build().toByteArray();
  }
}
