package io.tare;

import static io.tare.Failures.assertFails;

import io.tare.exceptions.TensorFlowException;
import io.tare.junit.DetectLeaks;
import io.tare.proto.RunOptions;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

@DetectLeaks
class LoadTimeoutTest {
  private static final String ENDLESS =
      """
      meta_graphs {
        meta_info_def { tags: "serve" }
        collection_def { key: "saved_model_main_op" value { node_list { value: "loop" } } }
        graph_def {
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
        }
      }
      """;

  @Test
  void runOptionsStopAnInitializerThatNeverEnds(@TempDir Path folder) throws IOException {
    Files.writeString(folder.resolve("saved_model.pbtxt"), ENDLESS);
    RunOptions options = RunOptions.newBuilder().setTimeoutInMs(50).build();
    SavedModelBundle.Loader loader = SavedModelBundle.loader(folder).withRunOptions(options);
    assertFails(TensorFlowException.class, loader::load, "timeout of 50ms");
  }
}
