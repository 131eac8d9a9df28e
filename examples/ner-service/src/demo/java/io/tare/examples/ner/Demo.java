package io.tare.examples.ner;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.Proxy;
import java.net.URI;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.springframework.boot.SpringApplication;
import org.springframework.context.ConfigurableApplicationContext;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Starts the service and uses it over HTTP. It fails if an answer is wrong or memory leaks. */
public final class Demo {
  private static final int ROUNDS = 10;
  private static final int CLIENTS = 4;
  private static final int REQUESTS_PER_ROUND = 2_000;
  private static final int TIMEOUT_MILLIS = 30_000;
  private static final List<String> SENTENCES =
      List.of(
          "Angela Merkel met the head of Siemens in Munich on Tuesday.",
          "Microsoft is opening a research lab in Nairobi.",
          "Marie Curie left Warsaw to study at the University of Paris.",
          "The Red Cross flew supplies from Geneva to Haiti.",
          "Nothing much happened yesterday.");

  private record Reply(int status, String body) {
    JsonNode json() {
      return JsonMapper.shared().readTree(body);
    }
  }

  private final URI service;

  private Demo(URI service) {
    this.service = service;
  }

  public static void main(String[] args) throws Exception {
    // The request limit is raised so that a text can get as far as the engine's own limit.
    try (ConfigurableApplicationContext context =
        SpringApplication.run(
            NerService.class,
            "--server.address=127.0.0.1",
            "--server.port=0",
            "--ner.max-request-size=1MB",
            "--logging.level.root=warn")) {
      String port = context.getEnvironment().getRequiredProperty("local.server.port");
      new Demo(URI.create("http://127.0.0.1:" + port)).run();
    }
  }

  private void run() throws IOException, InterruptedException, ExecutionException {
    System.out.printf("The service is listening on %s%n%n", service);
    showEntities();
    long before = liveBytes();
    showLoad();
    showRefusal();
    post(SENTENCES.get(0), 200);
    long after = liveBytes();
    System.out.printf(
        "%nThe service still answers. The ledger held %,d bytes before all this, and holds %,d.%n",
        before, after);
    if (after > before) {
      throw new IllegalStateException("The ledger grew by " + (after - before) + " bytes.");
    }
  }

  private void showEntities() throws IOException {
    for (String sentence : SENTENCES) {
      System.out.println(sentence);
      JsonNode entities = post(sentence, 200).json().path("entities");
      for (JsonNode entity : entities) {
        System.out.printf(
            "    %-13s %s%n", entity.path("type").asString(), entity.path("text").asString());
      }
      if (entities.isEmpty()) {
        System.out.println("    (no entities)");
      }
    }
  }

  private void showLoad() throws IOException, InterruptedException, ExecutionException {
    System.out.printf(
        "%nSending %,d requests from %d clients. Sizes are in MiB.%n",
        ROUNDS * REQUESTS_PER_ROUND, CLIENTS);
    String row = "%9s %11s %7s %12s %12s %8s %7s%n";
    System.out.printf(
        row, "requests", "requests/s", "heap", "ledger live", "ledger peak", "tensors", "RSS");
    List<Callable<Void>> round = Collections.nCopies(CLIENTS, this::sendShareOfRound);
    ExecutorService clients = Executors.newFixedThreadPool(CLIENTS);
    try {
      for (int done = 1; done <= ROUNDS; done++) {
        long start = System.nanoTime();
        for (Future<Void> client : clients.invokeAll(round)) {
          client.get();
        }
        double seconds = (System.nanoTime() - start) / 1e9;
        JsonNode memory = memory();
        System.out.printf(
            row,
            done * REQUESTS_PER_ROUND,
            Math.round(REQUESTS_PER_ROUND / seconds),
            mebibytes(memory.at("/heapBytes")),
            mebibytes(memory.at("/ledger/liveBytes")),
            mebibytes(memory.at("/ledger/peakBytes")),
            memory.at("/ledger/liveTensors").asLong(),
            mebibytes(memory.at("/rssBytes")));
      }
    } finally {
      clients.shutdownNow();
    }
  }

  private Void sendShareOfRound() throws IOException {
    for (int request = 0; request < REQUESTS_PER_ROUND / CLIENTS; request++) {
      post(SENTENCES.get(request % SENTENCES.size()), 200);
    }
    return null;
  }

  private void showRefusal() throws IOException {
    int repeats = 30_000;
    System.out.printf(
        "%nSending one sentence of %,d words, under a tare.memory.limit of %s MiB.%n",
        4 * repeats, mebibytes(memory().at("/ledger/limitBytes")));
    Reply refusal = post("and so on interminably ".repeat(repeats), 413);
    System.out.printf("    %d: %s%n", refusal.status(), refusal.json().path("detail").asString());
  }

  private long liveBytes() throws IOException {
    return memory().at("/ledger/liveBytes").asLong();
  }

  private static String mebibytes(JsonNode bytes) {
    return bytes.isNumber() ? "%.1f".formatted(bytes.asDouble() / (1 << 20)) : "-";
  }

  private JsonNode memory() throws IOException {
    return reply(open("/memory"), 200).json();
  }

  private Reply post(String text, int expectedStatus) throws IOException {
    HttpURLConnection connection = open("/entities");
    connection.setRequestProperty("Content-Type", "text/plain");
    connection.setDoOutput(true);
    try (OutputStream body = connection.getOutputStream()) {
      body.write(text.getBytes(UTF_8));
    }
    return reply(connection, expectedStatus);
  }

  // The clients share the cores with the service, and this takes less of them than HttpClient.
  private HttpURLConnection open(String path) throws IOException {
    var connection =
        (HttpURLConnection) service.resolve(path).toURL().openConnection(Proxy.NO_PROXY);
    connection.setConnectTimeout(TIMEOUT_MILLIS);
    connection.setReadTimeout(TIMEOUT_MILLIS);
    connection.setRequestProperty("Accept", "application/json");
    return connection;
  }

  private static Reply reply(HttpURLConnection connection, int expectedStatus) throws IOException {
    int status = connection.getResponseCode();
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      String body = in == null ? "" : new String(in.readAllBytes(), UTF_8);
      if (status != expectedStatus) {
        throw new IOException(
            "Expected status %d, got %d: %s".formatted(expectedStatus, status, body));
      }
      return new Reply(status, body);
    }
  }
}
