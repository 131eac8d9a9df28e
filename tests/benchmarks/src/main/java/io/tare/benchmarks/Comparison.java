package io.tare.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * Runs {@link NerSoak} on both engines in turns, so that a machine's drift affects them alike.
 *
 * <p>Arguments: the frozen graph, the seconds of a turn, and the class path for TensorFlow Java.
 */
public final class Comparison {
  private static final int ROUNDS = 3;
  private static final double SCORE_TOLERANCE = 1e-4;

  private record Turn(double requestsPerSecond, double score) {}

  private Comparison() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Path graph = Path.of(args[0]);
    if (!Files.isRegularFile(graph)) {
      throw new IOException("there is no frozen graph at " + graph + "; check -Pbenchmark.graph");
    }
    System.out.printf(
        "NER service on %s, %d clients, requests a second%n%-8s %10s %16s %8s%n",
        graph.getFileName(),
        Runtime.getRuntime().availableProcessors(),
        "round",
        "Tare",
        "TensorFlow Java",
        "ratio");
    double[] ours = new double[ROUNDS];
    double[] theirs = new double[ROUNDS];
    for (int round = 0; round < ROUNDS; round++) {
      Turn tare = turn(System.getProperty("java.class.path"), graph, args[1]);
      Turn peer = turn(args[2], graph, args[1]);
      if (!(Math.abs(tare.score - peer.score) <= SCORE_TOLERANCE * Math.abs(peer.score))) {
        throw new IllegalStateException(
            "Tare scores a sentence " + tare.score + ", and TensorFlow Java " + peer.score);
      }
      ours[round] = tare.requestsPerSecond;
      theirs[round] = peer.requestsPerSecond;
      printRow(String.valueOf(round + 1), ours[round], theirs[round]);
    }
    printRow("median", median(ours), median(theirs));
  }

  private static Turn turn(String classPath, Path graph, String seconds)
      throws IOException, InterruptedException {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String main = Comparison.class.getPackageName() + ".NerSoak";
    ProcessBuilder command =
        new ProcessBuilder(java, "-Xmx512m", "-cp", classPath, main, graph.toString(), seconds);
    command.environment().put("TF_CPP_MIN_LOG_LEVEL", "2");
    Process process = command.redirectError(Redirect.INHERIT).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8).strip();
    if (process.waitFor() != 0) {
      throw new IOException("NerSoak exited with " + process.exitValue() + ": " + output);
    }
    String[] figures = output.substring(output.lastIndexOf('\n') + 1).split(" ", 2);
    return new Turn(Double.parseDouble(figures[0]), Double.parseDouble(figures[1]));
  }

  private static void printRow(String label, double ours, double theirs) {
    System.out.printf("%-8s %10.0f %16.0f %7.1fx%n", label, ours, theirs, ours / theirs);
  }

  private static double median(double[] values) {
    return Arrays.stream(values).sorted().toArray()[values.length / 2];
  }
}
