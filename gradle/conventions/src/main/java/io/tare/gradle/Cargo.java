package io.tare.gradle;

import java.io.File;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;
import org.gradle.api.Project;
import org.gradle.api.file.Directory;
import org.gradle.api.file.FileCollection;

/** Where cargo and its workspace are. */
public final class Cargo {
  private Cargo() {}

  /** The cargo on the PATH, or else rustup's, which an IDE's PATH often lacks. */
  public static String executable() {
    String program = Platform.host().program("cargo");
    String home = environment("CARGO_HOME").orElse(System.getProperty("user.home") + "/.cargo");
    return Stream.concat(
            Stream.of(environment("PATH").orElse("").split(File.pathSeparator)),
            Stream.of(home + "/bin"))
        .map(folder -> new File(folder, program))
        .filter(File::canExecute)
        .map(File::getAbsolutePath)
        .findFirst()
        .orElse(program);
  }

  /** The files that decide what cargo builds, less those that only tests and benchmarks use. */
  public static FileCollection sources(Project project) {
    Directory root = project.getLayout().getSettingsDirectory();
    return project.files(
        root.files("Cargo.toml", "Cargo.lock", ".cargo"),
        root.dir("rust")
            .getAsFileTree()
            .matching(tree -> tree.exclude("*/tests", "*/benches", "tare-ops/*/tests")));
  }

  static Path targetDirectory(Path workspace) {
    return workspace.resolve(environment("CARGO_TARGET_DIR").orElse("target"));
  }

  private static Optional<String> environment(String name) {
    return Optional.ofNullable(System.getenv(name)).filter(value -> !value.isEmpty());
  }
}
