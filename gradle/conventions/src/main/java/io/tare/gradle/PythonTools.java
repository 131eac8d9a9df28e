package io.tare.gradle;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.gradle.api.DefaultTask;
import org.gradle.api.GradleException;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.provider.Property;
import org.gradle.api.tasks.Internal;
import org.gradle.api.tasks.TaskAction;
import org.gradle.api.tasks.UntrackedTask;

/** Installs pinned Python packages into a virtual environment, where the machine can make one. */
@UntrackedTask(because = "Python writes into its environment, so a receipt records what is there")
public abstract class PythonTools extends DefaultTask {
  @Internal
  public abstract ListProperty<String> getRequirements();

  /** Whether a machine without Python is an error. */
  @Internal
  public abstract Property<Boolean> getRequired();

  @Internal
  public abstract DirectoryProperty getEnvironment();

  /** The environment's interpreter. */
  @Internal
  public File getPython() {
    return file(Platform.host().isWindows() ? "Scripts/python.exe" : "bin/python");
  }

  @Internal
  public boolean isInstalled() throws IOException {
    return getPython().exists()
        && receipt().exists()
        && Files.readAllLines(receipt().toPath()).equals(getRequirements().get());
  }

  @TaskAction
  void install() throws IOException, InterruptedException {
    if (isInstalled()) {
      return;
    }
    try {
      run(List.of("python3", "-m", "venv", "--clear", getEnvironment().get().toString()));
      List<String> pip = new ArrayList<>(List.of(getPython().getPath(), "-m", "pip", "install"));
      pip.addAll(getRequirements().get());
      run(pip);
    } catch (IOException cause) {
      String problem = "ruff and mypy need python3 (3.10 or later) with its venv module, and PyPI";
      if (getRequired().get()) {
        throw new GradleException(problem + "; CI=true forbids skipping them", cause);
      }
      getLogger().warn("Skipping the Python checks: {}. {}", problem, cause.getMessage());
      return;
    }
    Files.write(receipt().toPath(), getRequirements().get());
  }

  private File receipt() {
    return file("installed.txt");
  }

  private File file(String path) {
    return getEnvironment().file(path).get().getAsFile();
  }

  private static void run(List<String> command) throws IOException, InterruptedException {
    Process process = new ProcessBuilder(command).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException(String.join(" ", command) + " failed:\n" + output);
    }
  }
}
