package io.tare;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;

/** Runs a scenario in a JVM of its own, for what depends on flags or on the whole process. */
final class ChildJvm {
  private static final Path THIS_JDK = Path.of(System.getProperty("java.home"));
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private ChildJvm() {}

  /** Calls a static method of {@code owner}, and returns what it printed if it threw nothing. */
  static String run(Class<?> owner, String method, String... flags)
      throws IOException, InterruptedException {
    return runOn(THIS_JDK, owner, method, flags);
  }

  /** Like {@link #run}, for a scenario that takes long. */
  static String runWithin(Duration patience, Class<?> owner, String method, List<String> flags)
      throws IOException, InterruptedException {
    return launch(THIS_JDK, patience, Map.of(), owner, method, flags);
  }

  /** Like {@link #run}, with these variables set. */
  static String runIn(
      Map<String, String> environment, Class<?> owner, String method, String... flags)
      throws IOException, InterruptedException {
    return launch(THIS_JDK, PATIENCE, environment, owner, method, List.of(flags));
  }

  /** Like {@link #run}, on the JDK in that folder. */
  static String runOn(Path jdk, Class<?> owner, String method, String... flags)
      throws IOException, InterruptedException {
    return launch(jdk, PATIENCE, Map.of(), owner, method, List.of(flags));
  }

  private static String launch(
      Path jdk,
      Duration patience,
      Map<String, String> environment,
      Class<?> owner,
      String method,
      List<String> flags)
      throws IOException, InterruptedException {
    List<String> command = new ArrayList<>();
    command.add(jdk.resolve("bin/java").toString());
    command.addAll(List.of("-Xmx256m", "-cp", System.getProperty("java.class.path")));
    command.addAll(flags);
    command.addAll(List.of(ChildJvm.class.getName(), owner.getName(), method));
    Path log = Files.createTempFile("tare-child", ".log");
    ProcessBuilder builder = new ProcessBuilder(command).redirectErrorStream(true);
    builder.environment().putAll(environment);
    Process child = builder.redirectOutput(log.toFile()).start();
    try {
      assertTrue(child.waitFor(patience.toSeconds(), TimeUnit.SECONDS), method + " did not end");
      String output = Files.readString(log);
      assertEquals(0, child.exitValue(), output);
      return output;
    } finally {
      child.destroyForcibly();
      Files.delete(log);
    }
  }

  public static void main(String[] args) throws ReflectiveOperationException {
    Class.forName(args[0]).getDeclaredMethod(args[1]).invoke(null);
  }
}
