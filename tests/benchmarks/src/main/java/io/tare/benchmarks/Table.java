package io.tare.benchmarks;

import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/** The report's tables, in order, with the headings of their labels, figures and ratio. */
enum Table {
  HEAVY("Heavy models", Headings.ENGINES),
  LIGHT("Light models", Headings.ENGINES),
  CALLS("Small calls", "work | Tare | TensorFlow Java | times as fast"),
  TRAINING("A training step", Headings.JVM_ENGINES),
  LOAD("Load to first answer", Headings.JVM_ENGINES),
  RESIDENT("Resident memory", Headings.JVM_ENGINES),
  FIRST_CALL("The first call after a load", "model | first | steady | first / steady"),
  CLIENTS("Two clients at once", "model | two clients | one client | two / one"),
  LONGER_TIME("Ten times the work: time", Headings.LONGER),
  LONGER_PEAK("Ten times the work: peak memory", Headings.LONGER),
  BULK("4 MiB in bulk", "way | tensor | plain copy | tensor / plain"),
  PIECEWISE("4 MiB in pieces", "way | tensor | heap NdArray | tensor / heap"),
  BATCH_RATE("Batching: sentences a second", Headings.BATCHING),
  BATCH_MEDIAN("Batching: median latency", Headings.BATCHING),
  BATCH_TAIL("Batching: 95th percentile of latency", Headings.BATCHING);

  private static final class Headings {
    static final String ENGINES =
        "model | Tare | TensorFlow Java | ONNX Runtime | OpenVINO | fastest peer / Tare";
    static final String JVM_ENGINES = "model | Tare | TensorFlow Java | TensorFlow Java / Tare";
    static final String BATCHING = "tokens; clients | batched | single | batched / single";
    static final String LONGER = "model | ten times | once | ten times / once";
  }

  final String title;
  private final String headings;

  Table(String title, String headings) {
    this.title = title;
    this.headings = headings;
  }

  List<String> headings() {
    return Stream.concat(Arrays.stream(headings.split(" \\| ")), Stream.of("target", "verdict"))
        .toList();
  }

  /** Whether its ratio is how many times better Tare does than a peer. */
  boolean comparesWithPeers() {
    return compareTo(RESIDENT) <= 0;
  }
}
