package io.tare;

import io.tare.memory.TensorScope;
import io.tare.proto.GraphDef;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;
import org.tensorflow.ndarray.buffer.DataBuffers;

/** The example service's recurrent tagger, which takes six tensors of ints, with one session. */
final class Tagger implements AutoCloseable {
  private static final Path FILE =
      Path.of("../../examples/ner-service/src/main/resources/model/graph.pb");
  private static final int LETTERS = 12;

  private final Graph graph = new Graph();
  final Session session = new Session(graph);

  Tagger() {
    try {
      graph.importGraphDef(GraphDef.parseFrom(Files.readAllBytes(FILE)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Tags made-up sentences, which depend only on the two sizes. */
  float[][][] logits(int sentences, int words) {
    try (TensorScope scope = TensorScope.open()) {
      Session.Runner runner = session.runner();
      runner.feed("sentence_lengths", cycle(words, 1, sentences));
      runner.feed("word_ids", cycle(0, 50, sentences, words));
      runner.feed("casing_ids", cycle(0, 3, sentences, words));
      runner.feed("word_lengths", cycle(1, LETTERS, sentences, words));
      for (String input : List.of("char_ids_forward", "char_ids_backward")) {
        runner.feed(input, cycle(0, 20, sentences, words, LETTERS));
      }
      return StdArrays.array3dCopyOf((TFloat32) runner.fetch("logits").run().get(0));
    }
  }

  @Override
  public void close() {
    session.close();
    graph.close();
  }

  /** A tensor that repeats {@code count} values, from {@code first} up. */
  private static TInt32 cycle(int first, int count, long... sizes) {
    Shape shape = Shape.of(sizes);
    int[] values = new int[(int) shape.size()];
    for (int at = 0; at < values.length; at++) {
      values[at] = first + at % count;
    }
    return TInt32.tensorOf(shape, DataBuffers.of(values));
  }
}
