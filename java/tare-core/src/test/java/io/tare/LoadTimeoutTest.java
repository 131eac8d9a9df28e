package io.tare;

import static io.tare.Failures.assertFails;

import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.proto.ConfigProto;
import io.tare.proto.RunOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@DetectLeaks
class LoadTimeoutTest {
  /** The text of a graph whose node {@code loop} never ends. */
  static final String ENDLESS_LOOP =
      """
      node { name: "yes" op: "Const"
        attr { key: "dtype" value { type: DT_BOOL } }
        attr { key: "value" value { tensor { dtype: DT_BOOL bool_val: true } } } }
      node { name: "loop" op: "While" input: "yes"
        attr { key: "T" value { list { type: DT_BOOL } } }
        attr { key: "cond" value { func { name: "same" } } }
        attr { key: "body" value { func { name: "same" } } } }
      library { function {
        signature { name: "same"
          input_arg { name: "in" type: DT_BOOL } output_arg { name: "out" type: DT_BOOL } }
        ret { key: "out" value: "in" } } }
      """;

  private static final String ENDLESS =
      """
      meta_graphs {
        meta_info_def { tags: "serve" }
        collection_def { key: "saved_model_main_op" value { node_list { value: "loop" } } }
        graph_def { %s }
      }
      """
          .formatted(ENDLESS_LOOP);

  @Test
  void runOptionsStopAnInitializerThatNeverEnds(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("saved_model.pbtxt"), ENDLESS);
    RunOptions options = RunOptions.newBuilder().setTimeoutInMs(50).build();
    SavedModelBundle.Loader loader = SavedModelBundle.loader(folder).withRunOptions(options);
    assertFails(TensorFlowException.class, loader::load, "timeout of 50ms");
  }

  @Test
  void theSessionsTimeoutStopsACopyWhoseTableNeverOpens(@TempDir Path folder) throws IOException {
    Files.writeString(
        folder.resolve("saved_model.pbtxt"),
        """
        meta_graphs { meta_info_def { tags: "serve" }
          graph_def { %s
            node { name: "empty" op: "Cast" input: "loop"
              attr { key: "SrcT" value { type: DT_BOOL } } attr { key: "DstT" value { type: DT_INT64 } } }
            node { name: "deleted" op: "Neg" input: "empty" attr { key: "T" value { type: DT_INT64 } } }
            node { name: "table" op: "MutableDenseHashTableV2" input: ["empty", "deleted"]
              attr { key: "key_dtype" value { type: DT_INT64 } }
              attr { key: "value_dtype" value { type: DT_INT64 } } }
            node { name: "size" op: "LookupTableSizeV2" input: "table" } }
          signature_def { key: "serving_default" value { outputs { key: "y" value { name: "size:0" } } } } }
        """
            .formatted(ENDLESS_LOOP));
    ConfigProto config = ConfigProto.newBuilder().setOperationTimeoutInMs(50).build();
    try (SavedModelBundle model = SavedModelBundle.loader(folder).withConfigProto(config).load()) {
      assertFails(TensorFlowException.class, model::forServing, "timeout of 50ms");
    }
  }

  /** On one thread, since many would be done in time. */
  @Test
  void runOptionsStopConstantsThatTakeAgesToFold(@TempDir Path folder) throws Exception {
    ChildJvm.run(getClass(), "foldForAges", "-Dtare.threads=1", "-Dscratch=" + folder);
  }

  static void foldForAges() throws IOException {
    Path folder = Path.of(System.getProperty("scratch"));
    StringBuilder graph =
        new StringBuilder(
            """
            node { name: "n0" op: "Const" attr { key: "dtype" value { type: DT_INT32 } }
              attr { key: "value" value { tensor { dtype: DT_INT32 int_val: 1
                tensor_shape { dim { size: 128 } dim { size: 128 } } } } } }
            """);
    String product =
        "node { name: 'n%d' op: 'MatMul' input: ['n%d', 'n0'] attr { key: 'T' value { type:"
            + " DT_INT32 } } }";
    for (int at = 1; at <= 10_000; at++) {
      graph.append(product.formatted(at, at - 1));
    }
    Files.writeString(
        folder.resolve("saved_model.pbtxt"),
        """
        meta_graphs { meta_info_def { tags: "serve" } graph_def { %s }
          signature_def { key: "serving_default" value { outputs { key: "y" value { name: "n10000:0" } } } } }
        """
            .formatted(graph));
    RunOptions options = RunOptions.newBuilder().setTimeoutInMs(200).build();
    SavedModelBundle.Loader loader = SavedModelBundle.loader(folder).withRunOptions(options);
    assertFails(TensorFlowException.class, loader::load, "timeout of 200ms");
    Workload.assertNothingIsHeld("a load's timeout");
  }
}
