package io.tare.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.condition.OS;

/** Runs the commands that need only the fixtures. The others would build or install something. */
final class ShellSample {
  private ShellSample() {}

  static void check(String script) throws IOException, InterruptedException {
    assumeFalse(OS.WINDOWS.isCurrentOs(), "there is no sh");
    run("sh", "-n", "-c", script);
    assertThat(Repository.find("(?m)(?:^| )((?:rust|tests|examples|\\.ci)/\\S+)", script))
        .allSatisfy(path -> assertThat(Repository.ROOT.resolve(path)).exists());
    for (String line : script.lines().toList()) {
      if (line.startsWith("tare ")) {
        run("sh", "-c", line);
      } else if (line.startsWith("find src ")) {
        rewriteImports(line);
      }
    }
  }

  private static void rewriteImports(String command) throws IOException, InterruptedException {
    Path source = Files.createDirectories(Path.of("src")).resolve("Old.java");
    String kept = "import org.tensorflow.ndarray.Shape;\n";
    Files.writeString(source, "import org.tensorflow.Graph;\n" + kept);
    run("sh", "-c", command);
    assertEquals("import io.tare.Graph;\n" + kept, Files.readString(source));
  }

  private static void run(String... command) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    String path = System.getProperty("test.command") + File.pathSeparator + System.getenv("PATH");
    builder.environment().put("PATH", path);
    Process process = builder.start();
    process.getOutputStream().close();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    assertEquals(0, process.waitFor(), String.join(" ", command) + "\n" + output);
  }
}
