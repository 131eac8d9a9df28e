package io.tare.benchmarks;

import io.tare.benchmarks.Options.Rows;
import io.tare.benchmarks.Turns.Contestant;
import io.tare.benchmarks.worker.Timing;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** The rows of one model. Each engine loads it once, and keeps it for all of them. */
final class ModelRows implements AutoCloseable {
  private static final Target HEAVY = Target.atLeast(1);
  private static final Target HEAVY_MEAN = Target.atLeast(1.3);
  private static final Target LIGHT = Target.atLeast(2);
  private static final Target LOAD = Target.atLeast(3);
  private static final Target RESIDENT = Target.atLeast(1.5);
  private static final Target FIRST_CALL = Target.atMost(2);
  private static final Target CLIENTS = Target.atLeast(1);
  private static final Target TEN_TIMES = Target.atMost(11);

  private final ZooModel model;
  private final Options options;
  private final Launcher launcher;
  private final Report report;
  private final Turns turns;
  private final Map<Engine, WorkerProcess> workers = new EnumMap<>(Engine.class);

  ModelRows(ZooModel model, Options options, Launcher launcher, Report report) {
    this.model = model;
    this.options = options;
    this.launcher = launcher;
    this.report = report;
    turns = new Turns(options.rounds(), options.seconds());
  }

  /** Adds the heavy models' geometric mean, which stands only if it covers them all. */
  static void addMean(Report report) {
    List<Row> rows = report.tables().getOrDefault(Table.HEAVY, List.of());
    if (rows.size() == Arrays.stream(ZooModel.values()).filter(model -> model.heavy).count()) {
      double logs = rows.stream().mapToDouble(row -> Math.log(row.ratio())).sum();
      double mean = Math.exp(logs / rows.size());
      report.add(Table.HEAVY, "geometric mean", mean, HEAVY_MEAN, "", "", "", "");
    }
  }

  void measure() throws IOException, InterruptedException {
    for (Engine engine : options.engines()) {
      if (engine == Engine.TARE
          || options.wants(Rows.SPEED)
          || (options.wants(Rows.LOAD) && !engine.runsTwin())) {
        start(engine);
      }
    }
    if (options.wants(Rows.SPEED) || options.wants(Rows.LOAD)) {
      // These calls also bring the resident set to its working size.
      Map<Engine, Double> times = callTimes();
      if (options.wants(Rows.SPEED)) {
        speed(times);
      }
    }
    if (options.wants(Rows.LOAD)) {
      resident();
      load();
      firstCall();
    }
    if (options.wants(Rows.CLIENTS)) {
      clients();
    }
    if (options.wants(Rows.SCALING)) {
      scaling();
    }
  }

  private void start(Engine engine) throws IOException {
    if (engine.runsTwin() && !Files.exists(launcher.folder(model).resolve("twin.onnx"))) {
      report.note("%s can't run %s, which has no ONNX twin.".formatted(engine.title, model.id()));
      return;
    }
    try {
      workers.put(engine, launcher.model(engine, model));
    } catch (WorkerProcess.Failure failure) {
      // Not every light model suits these two. Any other failure would flatter Tare if let pass.
      if (model.heavy || !engine.runsTwin()) {
        throw failure;
      }
      System.out.println(failure.getMessage());
      report.note("%s gave no right answer on %s.".formatted(engine.title, model.id()));
    }
  }

  private Map<Engine, Double> callTimes() throws IOException, InterruptedException {
    double[] medians =
        turns.medians(
            workers.values().stream().map(worker -> new Contestant(worker, "time-usual")).toList());
    Map<Engine, Double> times = new EnumMap<>(Engine.class);
    for (Engine engine : workers.keySet()) {
      times.put(engine, medians[times.size()]);
    }
    return times;
  }

  private void speed(Map<Engine, Double> times) {
    double fastestPeer =
        times.entrySet().stream()
            .filter(time -> time.getKey() != Engine.TARE)
            .mapToDouble(Map.Entry::getValue)
            .min()
            .orElse(Double.NaN);
    report.add(
        model.heavy ? Table.HEAVY : Table.LIGHT,
        model.id(),
        fastestPeer / times.getOrDefault(Engine.TARE, Double.NaN),
        model.heavy ? HEAVY : LIGHT,
        Arrays.stream(Engine.values())
            .map(engine -> Figures.time(times.getOrDefault(engine, Double.NaN)))
            .toArray(String[]::new));
  }

  private void resident() throws IOException {
    WorkerProcess peer = workers.get(Engine.TENSORFLOW);
    double ours = tare().measure("resident", 0);
    double theirs = peer == null ? Double.NaN : peer.measure("resident", 0);
    report.add(
        Table.RESIDENT,
        model.id(),
        theirs / ours,
        RESIDENT,
        Figures.bytes(ours),
        Figures.bytes(theirs));
  }

  /** The workers that are running gave the first round. Each other takes a new process. */
  private void load() throws IOException {
    double[] ours = new double[options.rounds()];
    double[] theirs = new double[options.rounds()];
    for (int round = 0; round < options.rounds(); round++) {
      ours[round] = loadSeconds(Engine.TARE, round);
      theirs[round] = loadSeconds(Engine.TENSORFLOW, round);
    }
    double tare = Timing.median(ours);
    double peer = Timing.median(theirs);
    report.add(Table.LOAD, model.id(), peer / tare, LOAD, Figures.time(tare), Figures.time(peer));
  }

  private double loadSeconds(Engine engine, int round) throws IOException {
    WorkerProcess running = workers.get(engine);
    if (running == null) {
      return Double.NaN;
    }
    if (round == 0) {
      return running.firstFigure();
    }
    try (WorkerProcess fresh = launcher.model(engine, model)) {
      return fresh.firstFigure();
    }
  }

  /** A frozen graph has no signature to plan at load, so it has no such row. */
  private void firstCall() throws IOException, InterruptedException {
    if (Files.isDirectory(launcher.folder(model).resolve("saved_model"))) {
      double[] times = turns.scaled(0.25).medians(tare(), List.of("first-call", "time-usual"));
      report.add(
          Table.FIRST_CALL,
          model.id(),
          times[0] / times[1],
          // A call of microseconds shows mostly that the load has emptied the processor's caches.
          model.heavy ? FIRST_CALL : Target.NONE,
          Figures.time(times[0]),
          Figures.time(times[1]));
    }
  }

  private void clients() throws IOException, InterruptedException {
    double[] rates = turns.scaled(0.5).medians(tare(), List.of("two-clients", "one-client"));
    report.add(
        Table.CLIENTS,
        model.id(),
        rates[0] / rates[1],
        CLIENTS,
        Figures.rate(rates[0]),
        Figures.rate(rates[1]));
  }

  private void scaling() throws IOException, InterruptedException {
    List<String> requests = new ArrayList<>(List.of("usual", "batch"));
    if (Files.isDirectory(launcher.folder(model).resolve("loop"))) {
      requests.add("loop");
    }
    List<String> probes = requests.stream().map(request -> "time-" + request).toList();
    double[] times = turns.scaled(0.25).medians(tare(), probes);
    double usualPeak = tare().measure("peak-usual", 0);
    for (int i = 1; i < requests.size(); i++) {
      String label = model.id() + ", " + requests.get(i);
      double peak = tare().measure("peak-" + requests.get(i), 0);
      report.add(
          Table.LONGER_TIME,
          label,
          times[i] / times[0],
          TEN_TIMES,
          Figures.time(times[i]),
          Figures.time(times[0]));
      report.add(
          Table.LONGER_PEAK,
          label,
          peak / usualPeak,
          TEN_TIMES,
          Figures.bytes(peak),
          Figures.bytes(usualPeak));
    }
  }

  private WorkerProcess tare() {
    return Objects.requireNonNull(workers.get(Engine.TARE));
  }

  @Override
  public void close() {
    workers.values().forEach(WorkerProcess::close);
  }
}
