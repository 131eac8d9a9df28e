package io.tare.gradle;

import javax.inject.Inject;
import org.gradle.api.DefaultTask;
import org.gradle.api.file.DirectoryProperty;
import org.gradle.api.file.FileSystemOperations;
import org.gradle.api.file.RegularFileProperty;
import org.gradle.api.provider.ListProperty;
import org.gradle.api.tasks.Input;
import org.gradle.api.tasks.InputFile;
import org.gradle.api.tasks.OutputDirectory;
import org.gradle.api.tasks.PathSensitive;
import org.gradle.api.tasks.PathSensitivity;
import org.gradle.api.tasks.TaskAction;
import org.gradle.process.ExecOperations;

/** Runs a code generator in an emptied folder, so that nothing stale survives. */
@SuppressWarnings("JavaxInjectOnAbstractMethod") // Gradle implements the getters.
public abstract class GenerateSources extends DefaultTask {
  @InputFile
  @PathSensitive(PathSensitivity.NONE)
  public abstract RegularFileProperty getGenerator();

  @Input
  public abstract ListProperty<String> getArguments();

  /** The generator's working directory. */
  @OutputDirectory
  public abstract DirectoryProperty getDestination();

  @Inject
  protected abstract ExecOperations getExec();

  @Inject
  protected abstract FileSystemOperations getFiles();

  @TaskAction
  void generate() {
    getFiles().delete(stale -> stale.delete(getDestination().getAsFileTree()));
    getExec()
        .exec(
            generator -> {
              generator.workingDir(getDestination());
              generator.executable(getGenerator().get().getAsFile());
              generator.args(getArguments().get());
            });
  }
}
