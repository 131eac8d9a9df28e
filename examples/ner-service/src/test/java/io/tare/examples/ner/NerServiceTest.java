package io.tare.examples.ner;

import static io.tare.examples.ner.Entity.Type.ORGANISATION;
import static io.tare.examples.ner.Entity.Type.PERSON;
import static io.tare.examples.ner.Entity.Type.PLACE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tare.examples.ner.EntityController.Entities;
import java.io.ByteArrayInputStream;
import java.net.InetAddress;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpRequest.BodyPublisher;
import java.net.http.HttpRequest.BodyPublishers;
import java.net.http.HttpResponse;
import java.net.http.HttpResponse.BodyHandlers;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.test.context.SpringBootTest;
import org.springframework.boot.test.context.SpringBootTest.WebEnvironment;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** Uses the service over HTTP. The build gives this JVM a {@code tare.memory.limit} of 64 MiB. */
@SpringBootTest(
    webEnvironment = WebEnvironment.RANDOM_PORT,
    properties = {"ner.max-request-size=1MB", "logging.level.root=error"})
class NerServiceTest {
  private static final int SIZE_LIMIT = 1 << 20;
  private static final String SENTENCE = "Ada Lovelace lived in London.";
  private static final List<Entity> ENTITIES =
      List.of(new Entity("Ada Lovelace", PERSON, 0, 12), new Entity("London", PLACE, 22, 28));
  private static final JsonMapper JSON = JsonMapper.shared();
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  @Value("http://127.0.0.1:${local.server.port}")
  private URI service;

  @Test
  void listensOnLoopback(@Value("${server.address}") InetAddress address) {
    assertThat(address.isLoopbackAddress()).isTrue();
  }

  @Test
  void takesPlainTextAndJson() {
    assertThat(find(SENTENCE)).isEqualTo(ENTITIES);
    String body = JSON.writeValueAsString(Map.of("text", SENTENCE));
    assertThat(entities(post("application/json", body))).isEqualTo(ENTITIES);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          Google has recruited Maria Gonzalez to run its lab in Toronto. | Maria Gonzalez | Toronto | Google
          Tolvane Brastow quit Quentrix Systems and now lives in Harnsfield. | Tolvane Brastow | Harnsfield | Quentrix Systems
          Peru asked the World Bank for a loan, Mr. Otieno said. | Otieno | Peru | World Bank
          """)
  void findsKnownAndUnknownNames(String text, String person, String place, String organisation) {
    assertThat(find(text))
        .map(entity -> Map.entry(entity.type(), entity.text()))
        .containsExactlyInAnyOrder(
            Map.entry(PERSON, person),
            Map.entry(PLACE, place),
            Map.entry(ORGANISATION, organisation));
  }

  @Test
  void findsNothingWhereThereAreNoNames() {
    assertThat(find("Dinner is ready. Please wash your hands before Friday!")).isEmpty();
    assertThat(find(" \n ")).isEmpty();
  }

  @Test
  void offsetsCountUtf16UnitsAcrossSentences() {
    assertThat(find("Great 🎉! José Müller lives in São Paulo."))
        .containsExactly(
            new Entity("José Müller", PERSON, 10, 21), new Entity("São Paulo", PLACE, 31, 40));
  }

  @Test
  void anyUnicodeGivesEntitiesThatMatchTheirOffsets() {
    Random random = new Random(0);
    for (int trial = 0; trial < 30; trial++) {
      int below = List.of(0x250, 0x10000, 0x20000).get(trial % 3);
      String noise =
          random.ints(40, 0, below).mapToObj(code -> Character.toString(code)).collect(joining());
      String text = "Ada \ud800 Lovelace " + noise + "\n\n" + SENTENCE;
      String escaped = text.chars().mapToObj(unit -> "\\u%04x".formatted(unit)).collect(joining());
      assertThat(entities(post("application/json", "{\"text\": \"" + escaped + "\"}")))
          .hasSizeGreaterThanOrEqualTo(ENTITIES.size())
          .allSatisfy(e -> assertThat(e.text()).isEqualTo(text.substring(e.start(), e.end())));
    }
  }

  @Test
  void readsTheDeclaredCharsetAndRefusesBytesOutsideIt() {
    BodyPublisher latin1 = BodyPublishers.ofString("I live in Zürich.", ISO_8859_1);
    assertThat(entities(send("text/plain;charset=ISO-8859-1", latin1).join()))
        .containsExactly(new Entity("Zürich", PLACE, 10, 16));
    assertProblem(send("text/plain", latin1).join(), 400, "not valid UTF-8 at byte 11");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          application/json | {"text": | 400 | not valid JSON
          application/json | {"txt": "Paris"} | 400 | string field 'text'
          application/json | {"text": 7} | 400 | string field 'text'
          application/json | null | 400 | string field 'text'
          application/json | '' | 400 | missing
          text/plain | '' | 400 | missing
          text/plain;charset=none | Paris | 415 | Content-Type
          application/x-www-form-urlencoded | Paris | 415 | not supported
          multipart/form-data | Paris | 415 | not supported
          """)
  void aBadRequestGetsItsCause(String type, String body, int status, String cause) {
    assertProblem(post(type, body), status, cause);
  }

  @Test
  void theSizeLimitIsExactWhetherOrNotTheLengthIsDeclared() {
    String fits = SENTENCE + " ".repeat(SIZE_LIMIT - SENTENCE.length());
    assertThat(find(fits)).isEqualTo(ENTITIES);
    assertThat(entities(postChunked(fits))).isEqualTo(ENTITIES);
    assertProblem(post("text/plain", fits + " "), 413, "limit of 1048576 bytes");
    assertProblem(postChunked(fits + " "), 413, "limit of 1048576 bytes");
  }

  @Test
  void aRunOverTheMemoryLimitIsRefusedAndLeaksNothing() {
    JsonNode before = warmLedger();
    assertProblem(post("text/plain", "and so on interminably ".repeat(30_000)), 413, "node 'ner/");
    assertThat(find(SENTENCE)).isEqualTo(ENTITIES);
    assertLedgerIsBackAt(before);
  }

  @Test
  void concurrentRequestsGetTheirOwnAnswersAndLeakNothing() {
    JsonNode before = warmLedger();
    List<CompletableFuture<HttpResponse<String>>> replies =
        IntStream.range(0, 40)
            .mapToObj(n -> send("text/plain", BodyPublishers.ofString(" ".repeat(n) + SENTENCE)))
            .toList();
    for (int n = 0; n < replies.size(); n++) {
      assertThat(entities(replies.get(n).join())).map(Entity::start).containsExactly(n, n + 22);
    }
    assertLedgerIsBackAt(before);
  }

  @Test
  void theLedgerShowsTheModelAndTheLimit() {
    JsonNode ledger = warmLedger();
    assertThat(ledger.path("liveBytes").asLong()).isBetween(3L << 20, 64L << 20);
    assertThat(ledger.path("limitBytes").asLong()).isEqualTo(64L << 20);
  }

  /** The ledger after a run, because the first one plans the graph. */
  private JsonNode warmLedger() {
    assertThat(find(SENTENCE)).isEqualTo(ENTITIES);
    HttpRequest request = HttpRequest.newBuilder(service.resolve("/memory")).build();
    String body = CLIENT.sendAsync(request, BodyHandlers.ofString()).join().body();
    return JSON.readTree(body).required("ledger");
  }

  private void assertLedgerIsBackAt(JsonNode before) {
    JsonNode after = warmLedger();
    for (String figure : List.of("liveBytes", "liveTensors", "reclaimedLeaks")) {
      assertThat(after.required(figure).asLong())
          .as(figure)
          .isEqualTo(before.required(figure).asLong());
    }
  }

  private static void assertProblem(HttpResponse<String> reply, int status, String cause) {
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(status);
    assertThat(reply.headers().firstValue("Content-Type")).hasValue("application/problem+json");
    assertThat(JSON.readTree(reply.body()).path("detail").asString()).contains(cause);
  }

  private List<Entity> find(String text) {
    return entities(post("text/plain", text));
  }

  private static List<Entity> entities(HttpResponse<String> reply) {
    assertThat(reply.statusCode()).as(reply.body()).isEqualTo(200);
    return JSON.readValue(reply.body(), Entities.class).entities();
  }

  private HttpResponse<String> post(String type, String body) {
    return send(type, BodyPublishers.ofString(body)).join();
  }

  private HttpResponse<String> postChunked(String text) {
    byte[] bytes = text.getBytes(UTF_8);
    return send("text/plain", BodyPublishers.ofInputStream(() -> new ByteArrayInputStream(bytes)))
        .join();
  }

  private CompletableFuture<HttpResponse<String>> send(String type, BodyPublisher body) {
    HttpRequest.Builder request = HttpRequest.newBuilder(service.resolve("/entities"));
    return CLIENT.sendAsync(
        request.header("Content-Type", type).POST(body).build(), BodyHandlers.ofString());
  }
}
