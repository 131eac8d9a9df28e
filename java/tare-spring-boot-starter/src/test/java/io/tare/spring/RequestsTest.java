package io.tare.spring;

import static io.tare.spring.Service.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import io.tare.spring.Service.Reply;
import io.tare.types.TInt32;
import java.nio.file.Path;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.tensorflow.ndarray.Shape;

/** The scope around a request, and the answers to refused ones. */
class RequestsTest {
  @TempDir static Path folder;
  private static Service service;

  @BeforeAll
  static void start() {
    Path echo = Models.write(folder.resolve("echo"), 1);
    service =
        new Service(
            "server.tomcat.threads.max=1",
            "server.tomcat.threads.min-spare=1",
            "tare.memory.limit=64MB",
            "tare.web.request-scope.limit=32MB",
            "tare.web.problem-details.retry-after=3s",
            "tare.models.echo.location=" + echo,
            "tare.models.late.location=" + echo,
            "tare.models.late.timeout=1ns",
            "tare.models.absent.location=" + folder.resolve("absent"),
            "tare.models.absent.loading=on-demand");
  }

  @AfterAll
  static void stop() {
    service.close();
  }

  @Test
  void whatARequestLeavesOpenIsClosedWhetherItAnswersOrThrows() {
    service.get("/version").ok();
    MemoryStats before = NativeMemory.stats();
    for (int i = 0; i < 20; i++) {
      assertThat(service.get("/version").ok()).isEqualTo("1");
      assertThat(service.get("/count-later?n=5").ok()).isEqualTo("5");
    }
    assertThat(service.get("/fail").status()).isEqualTo(500);
    eventually(() -> assertThat(NativeMemory.stats().liveTensors()).isZero());
    assertThat(NativeMemory.stats().reclaimedLeaks()).isEqualTo(before.reclaimedLeaks());
  }

  @Test
  void anAsynchronousRequestKeepsItsTensorsUntilItEnds() {
    Application application = service.context.getBean(Application.class);
    CompletableFuture<Reply> held = service.send("/held-elsewhere");
    application.arrived.acquireUninterruptibly();
    // The server's one thread has left that request, and this one's tensors are its own.
    service.get("/version").ok();
    eventually(() -> assertThat(NativeMemory.stats().liveTensors()).isOne());
    application.proceed.release();
    assertThat(held.join().ok()).isEqualTo("7");
    eventually(() -> assertThat(NativeMemory.stats().liveTensors()).isZero());
  }

  @Test
  void aCallThatCanNeverFitGets413WithTheNode() {
    for (String route : new String[] {"/count", "/count-later"}) {
      Reply reply = service.get(route + "?n=100000000", "Accept", "application/json");
      reply.assertProblem(413, "too-large");
      assertThat(reply.at("model")).isEqualTo("echo");
      assertThat(reply.at("detail")).contains("node 'ones'");
    }
    assertThat(service.get("/count?n=3").ok()).isEqualTo("3");
  }

  @Test
  void aTensorOverTheRequestsLimitGets413() {
    Reply reply = service.get("/tensor?bytes=" + (40 << 20));
    reply.assertProblem(413, "too-large");
    assertThat(reply.at("detail")).contains("scope 'request'");
    service.get("/tensor?bytes=" + (1L << 40)).assertProblem(413, "too-large");
  }

  @Test
  void aTensorThatWillFitLaterGets503() {
    try (TInt32 other = TInt32.tensorOf(Shape.of(12 << 20))) {
      Reply reply = service.get("/tensor?bytes=" + (20 << 20));
      reply.assertProblem(503, "out-of-memory");
      assertThat(reply.header("Retry-After")).isEqualTo("3");
    }
    service.get("/tensor?bytes=" + (20 << 20)).ok();
  }

  @Test
  void aFullDiskIsNoReasonToTryAgain() {
    assertThat(service.get("/full-disk").status()).isEqualTo(500);
  }

  @Test
  void aMissedDeadlineGets504() {
    service.get("/count?model=late&n=2000000").assertProblem(504, "deadline-exceeded");
  }

  @Test
  void aModelThatWillNotLoadGets503AndKeepsItsPathToItself() {
    Reply reply = service.get("/version?model=absent");
    reply.assertProblem(503, "unavailable");
    assertThat(reply.body()).doesNotContain(folder.toString());
    assertThat(service.get("/actuator/health").at("components.tare.status")).isEqualTo("UP");
  }

  @Test
  void theEndpointAndItsPageAreOffUntilExposed() {
    assertThat(service.get("/actuator/tare").status()).isEqualTo(404);
    assertThat(service.get("/actuator/tare/page").status()).isEqualTo(404);
    assertThat(service.context.containsBean("tareMemoryHistory")).isFalse();
  }
}
