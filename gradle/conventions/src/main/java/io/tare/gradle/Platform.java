package io.tare.gradle;

import java.util.Locale;

/** An operating system and processor, named as the folders of native libraries in the jar are. */
public record Platform(String os, String arch) {
  /** The machine that runs the build. */
  public static Platform host() {
    String os = System.getProperty("os.name").toLowerCase(Locale.ROOT);
    String arch = System.getProperty("os.arch");
    return new Platform(
        os.startsWith("mac") ? "macos" : os.startsWith("windows") ? "windows" : os,
        switch (arch) {
          case "amd64" -> "x86_64";
          case "arm64" -> "aarch64";
          default -> arch;
        });
  }

  /** For example {@code linux-x86_64}. */
  public String name() {
    return os + "-" + arch;
  }

  public boolean isWindows() {
    return os.equals("windows");
  }

  /** The file name of a shared library. */
  public String library(String name) {
    return isWindows() ? name + ".dll" : "lib" + name + (os.equals("macos") ? ".dylib" : ".so");
  }

  /** The file name of an executable. */
  public String program(String name) {
    return isWindows() ? name + ".exe" : name;
  }

  /** The Maven classifier of protoc's binary. */
  public String protocClassifier() {
    return name().replace("macos", "osx").replace("aarch64", "aarch_64");
  }

  /** The Maven classifier of TensorFlow Java's native library. */
  public String tensorFlowClassifier() {
    return name().replace("macos", "macosx").replace("aarch64", "arm64");
  }
}
