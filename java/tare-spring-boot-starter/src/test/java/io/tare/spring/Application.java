package io.tare.spring;

import io.tare.EagerSession;
import io.tare.Result;
import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.TensorScope;
import io.tare.model.ManagedModel;
import io.tare.model.ModelRegistry;
import io.tare.op.Ops;
import io.tare.types.TFloat32;
import io.tare.types.TInt32;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Semaphore;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.boot.autoconfigure.EnableAutoConfiguration;
import org.springframework.context.annotation.Bean;
import org.springframework.security.config.Customizer;
import org.springframework.security.config.annotation.web.builders.HttpSecurity;
import org.springframework.security.web.SecurityFilterChain;
import org.springframework.security.web.util.matcher.RequestMatcher;
import org.springframework.util.ClassUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.RestController;
import org.tensorflow.ndarray.Shape;

/** What a user of the starter writes. Its handlers close nothing, and leave that to the scope. */
@EnableAutoConfiguration
@RestController
class Application {
  /** A held request releases the one when it has arrived, and waits for the other. */
  final Semaphore arrived = new Semaphore(0);

  final Semaphore proceed = new Semaphore(0);

  private final ModelRegistry models;

  Application(ModelRegistry models) {
    this.models = models;
  }

  @GetMapping("/version")
  int version(@RequestParam(defaultValue = "echo") String model) {
    return (int) ((TFloat32) call(model).get(0)).getFloat(0, 0);
  }

  @GetMapping("/count")
  int count(@RequestParam int n, @RequestParam(defaultValue = "echo") String model) {
    Result result = models.model(model).call("count", Map.of("n", TInt32.vectorOf(n)));
    return (int) ((TFloat32) result.get(0)).getFloat();
  }

  @GetMapping("/count-later")
  CompletableFuture<Integer> countLater(@RequestParam int n) {
    return models
        .model("echo")
        .callAsync("count", Map.of("n", TInt32.vectorOf(n)))
        .thenApply(
            result -> {
              try (result) {
                return (int) ((TFloat32) result.get(0)).getFloat();
              }
            });
  }

  @GetMapping("/tensor")
  long tensor(@RequestParam long bytes) {
    return TInt32.tensorOf(Shape.of(bytes / 4)).numBytes();
  }

  @GetMapping("/fail")
  void fail() {
    Ops.create(EagerSession.create()).constant(1f).asTensor().getFloat();
    throw new IllegalStateException("as asked");
  }

  @GetMapping("/full-disk")
  void fullDisk() {
    throw new TFResourceExhaustedException("can't write /data/step.index: No space left on device");
  }

  @GetMapping("/scoped")
  boolean scoped() {
    return TensorScope.current().isPresent();
  }

  @GetMapping("/held")
  int held() {
    hold();
    return version("echo");
  }

  @GetMapping("/held-elsewhere")
  CompletableFuture<Integer> heldElsewhere() {
    TInt32 made = TInt32.scalarOf(7);
    return CompletableFuture.supplyAsync(
        () -> {
          hold();
          return made.getInt();
        });
  }

  /** With {@code test.secured}, the endpoint is for those who sign in, by Boot's own matcher. */
  @Bean
  static SecurityFilterChain security(
      HttpSecurity http, @Value("${test.secured:false}") boolean secured) throws Exception {
    String name =
        "org.springframework.boot.security.autoconfigure.actuate.web.servlet.EndpointRequest";
    if (!ClassUtils.isPresent(name, null)) {
      name = "org.springframework.boot.actuate.autoconfigure.security.servlet.EndpointRequest";
    }
    Object ids = new String[] {"tare"};
    RequestMatcher endpoint =
        (RequestMatcher) Class.forName(name).getMethod("to", String[].class).invoke(null, ids);
    http.authorizeHttpRequests(
        requests -> {
          if (secured) {
            requests.requestMatchers(endpoint).authenticated();
          }
          requests.anyRequest().permitAll();
        });
    String policy = "default-src 'self'; require-trusted-types-for 'script'";
    http.headers(headers -> headers.contentSecurityPolicy(csp -> csp.policyDirectives(policy)));
    return http.httpBasic(Customizer.withDefaults()).build();
  }

  private Result call(String name) {
    ManagedModel model = models.model(name);
    return model.call(Map.of("ids", Models.ids(1)));
  }

  private void hold() {
    arrived.release();
    proceed.acquireUninterruptibly();
  }
}
