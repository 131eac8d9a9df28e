package io.tare;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;

import io.tare.types.TString;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Writes models and checkpoints, for {@code tests/interchange/read_back.py} to check. */
@Tag("slow")
class PythonReadsTest {
  @TempDir Path folder;

  @Test
  void tensorFlowLoadsWhatWasExportedAndRestoresWhatWasSaved() throws Exception {
    try (Trainee trainee = new Trainee(1, 2)) {
      trainee.train();
      trainee.function.save(folder.resolve("built").toString());
      trainee.session.save(folder.resolve("built-step").toString());
    }
    for (String name :
        List.of("v2_counter", "v1_sharded", "mutable_table", "vocabulary_asset", "keras3_dense")) {
      write(name);
    }
    Process python =
        new ProcessBuilder(
                System.getProperty("tare.test.python"),
                Models.path("../interchange/read_back.py").toString(),
                folder.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(python.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, python.waitFor(), output);
  }

  private void write(String name) throws IOException {
    try (SavedModelBundle model = Models.load(name);
        TString word = TString.vectorOf("unheard of")) {
      if (name.equals("v2_counter")) {
        Models.addToTotal(model, 4);
      } else if (name.equals("mutable_table")) {
        model.function("learn").call(word).close();
      }
      SavingTest.export(model, folder.resolve(name));
      model.session().save(folder.resolve(name + "-step").toString());
    }
  }
}
