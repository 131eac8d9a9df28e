package io.tare.programs;

import static io.tare.programs.Transcript.print;

import io.tare.EagerSession;
import io.tare.Graph;
import io.tare.Operand;
import io.tare.Result;
import io.tare.Session;
import io.tare.op.Ops;
import io.tare.op.core.Placeholder;
import io.tare.op.image.DecodeJpeg;
import io.tare.op.image.DecodePng;
import io.tare.op.image.EncodeJpeg;
import io.tare.op.image.NonMaxSuppression;
import io.tare.op.image.ResizeBilinear;
import io.tare.op.nn.TopK;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import io.tare.types.TString;
import io.tare.types.TUint8;
import java.util.Arrays;
import java.util.List;
import org.tensorflow.ndarray.Shape;
import org.tensorflow.ndarray.StdArrays;

/** An image service: decodes an upload, normalises it, classifies it, and filters boxes. */
public final class Images {
  private Images() {}

  public static void main(String[] args) {
    try (Graph graph = new Graph();
        Session session = new Session(graph);
        EagerSession eager = EagerSession.create()) {
      Ops now = Ops.create(eager);
      Operand<TUint8> picture = gradient(now);
      Operand<TString> jpeg = now.image.encodeJpeg(picture, EncodeJpeg.quality(95L));
      print("grey JPEG", now.image.decodeJpeg(jpeg, DecodeJpeg.channels(1L)).shape());

      Ops tf = Ops.create(graph);
      Placeholder<TString> upload =
          tf.placeholder(TString.class, Placeholder.shape(Shape.scalar()));
      Operand<TUint8> pixels = tf.image.decodePng(upload, TUint8.class, DecodePng.channels(3L));
      Operand<TFloat32> batch =
          tf.expandDims(tf.dtypes.cast(pixels, TFloat32.class), tf.constant(0));
      Operand<TFloat32> resized =
          tf.image.resizeBilinear(batch, tf.array(8, 8), ResizeBilinear.halfPixelCenters(true));
      Operand<TFloat32> scaled =
          tf.math.div(tf.math.sub(resized, tf.constant(127.5f)), tf.constant(127.5f));
      TopK<TFloat32, TInt32> best = tf.nn.topK(classify(tf, scaled), tf.constant(2), TInt32.class);
      print("static shapes", List.of(pixels.shape(), resized.shape(), best.values().shape()));
      TString png = now.image.encodePng(picture).asTensor();
      try (Result result =
          session.runner().feed(upload, png).fetch(best.values()).fetch(best.indices()).run()) {
        print("classes", result);
      }
      detect(now, 0.5f);
      detect(now, 0.99f);
    }
  }

  private static Operand<TUint8> gradient(Ops tf) {
    Operand<TInt32> ramp = tf.range(tf.constant(0), tf.constant(12 * 16 * 3), tf.constant(1));
    Operand<TInt32> levels = tf.math.floorMod(tf.math.mul(ramp, tf.constant(7)), tf.constant(256));
    return tf.reshape(tf.dtypes.cast(levels, TUint8.class), tf.array(12, 16, 3));
  }

  private static Operand<TFloat32> classify(Ops tf, Operand<TFloat32> image) {
    Operand<TFloat32> waves =
        tf.math.sin(tf.range(tf.constant(0f), tf.constant(108f), tf.constant(1f)));
    List<Long> halving = List.of(1L, 2L, 2L, 1L);
    Operand<TFloat32> features =
        tf.nn.relu(tf.nn.conv2d(image, tf.reshape(waves, tf.array(3, 3, 3, 4)), halving, "SAME"));
    Operand<TFloat32> pooled =
        tf.nn.maxPool(features, tf.array(1, 2, 2, 1), tf.array(1, 2, 2, 1), "VALID");
    return tf.nn.softmax(tf.math.mean(pooled, tf.array(1, 2)));
  }

  /** With a high threshold nothing is found, and the empty result is copied out all the same. */
  private static void detect(Ops tf, float threshold) {
    Operand<TFloat32> boxes =
        tf.constant(new float[][] {{0, 0, 1, 1}, {0, 0.1f, 1, 1}, {2, 2, 3, 3}});
    NonMaxSuppression<TFloat32> kept =
        tf.image.nonMaxSuppression(
            boxes,
            tf.array(0.9f, 0.8f, 0.7f),
            tf.constant(10),
            tf.constant(0.5f),
            tf.constant(threshold),
            tf.constant(0f));
    TFloat32 found = tf.gather(boxes, kept.selectedIndices(), tf.constant(0)).asTensor();
    print("boxes over " + threshold, found);
    print("copied", Arrays.deepToString(StdArrays.array2dCopyOf(found)));
  }
}
