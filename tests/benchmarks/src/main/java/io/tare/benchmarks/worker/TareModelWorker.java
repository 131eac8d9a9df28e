package io.tare.benchmarks.worker;

import io.tare.benchmarks.worker.Worker.Probe;
import io.tare.memory.NativeMemory;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** A {@link ModelWorker} with the probes that compare Tare with itself. */
public final class TareModelWorker {
  private TareModelWorker() {}

  public static void main(String[] args) throws Exception {
    Path folder = Path.of(args[0]);
    Map<String, Request> requests = requests(folder);
    ModelWorker.serve(
        folder,
        (model, usual) -> {
          Map<String, Probe> probes = new HashMap<>();
          Runnable client = () -> model.answer(usual);
          probes.put("one-client", seconds -> Timing.callsPerSecond(seconds, List.of(client)));
          probes.put(
              "two-clients", seconds -> Timing.callsPerSecond(seconds, List.of(client, client)));
          probes.put(
              "first-call",
              seconds -> Timing.medianOfSamples(seconds, () -> firstCallSeconds(folder, usual)));
          requests.forEach(
              (name, request) -> {
                probes.put(
                    "time-" + name, seconds -> ModelWorker.medianSeconds(model, request, seconds));
                probes.put(
                    "peak-" + name,
                    seconds -> NativeMemory.peakDuring(() -> model.answer(request)));
              });
          return probes;
        });
  }

  /** Of a fresh load, in a JVM that has compiled the calling code. */
  private static double firstCallSeconds(Path folder, Request request) {
    try (Model fresh = Model.load(folder)) {
      return ModelWorker.medianSeconds(fresh, request, 0);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Map<String, Request> requests(Path folder) throws IOException {
    Map<String, Request> requests = new HashMap<>();
    for (String name : List.of("usual", "batch", "loop")) {
      if (Files.isDirectory(folder.resolve(name))) {
        requests.put(name, Request.read(folder.resolve(name)));
      }
    }
    return requests;
  }
}
