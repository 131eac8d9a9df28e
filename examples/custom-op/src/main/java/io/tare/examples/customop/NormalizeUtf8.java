package io.tare.examples.customop;

import io.tare.Tensor;
import io.tare.op.custom.CustomNode;
import io.tare.op.custom.CustomOp;
import io.tare.types.TString;
import java.text.Normalizer;
import java.util.List;
import java.util.Locale;
import org.tensorflow.ndarray.NdArray;
import org.tensorflow.ndarray.NdArrays;

/** TensorFlow Text's {@code NormalizeUTF8}: puts each string in a Unicode normal form. */
final class NormalizeUtf8 implements CustomOp {
  private final Normalizer.Form form;

  NormalizeUtf8(CustomNode node) {
    String name = node.getString("normalization_form", "NFKC");
    form = Normalizer.Form.valueOf(name.toUpperCase(Locale.ROOT));
  }

  @Override
  public List<Tensor> compute(CustomNode node, List<Tensor> inputs) {
    TString input = (TString) inputs.get(0);
    NdArray<String> output = NdArrays.ofObjects(String.class, input.shape());
    if (input.size() > 0) {
      input
          .scalars()
          .forEachIndexed(
              (at, text) -> output.setObject(Normalizer.normalize(text.getObject(), form), at));
    }
    return List.of(TString.tensorOf(output));
  }
}
