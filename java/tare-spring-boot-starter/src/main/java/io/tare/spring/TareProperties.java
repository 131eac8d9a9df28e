package io.tare.spring;

import io.tare.memory.Tracing;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.ConfigurationProperties;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.DefaultValue;
import org.springframework.core.env.Environment;

/**
 * The settings under {@code tare}. An unknown one in a configuration file stops the start, since a
 * misspelt limit would otherwise be found out under load.
 *
 * @param models Models to serve, by name. Each becomes a ManagedModel bean.
 * @param memory Limits and tracing of native memory.
 * @param serving What all models share.
 * @param web What Tare adds to a web application.
 * @param threads Size of the compute pool, set once for the JVM. By default, the number of
 *     processors.
 * @param tmpdir Folder where the native library is unpacked. By default, the temporary folder, then
 *     the home folder.
 * @param library Path of an extracted native library, or of its folder, to load in place of the one
 *     in the jar.
 * @param jmx Whether Tare registers its management beans, set once for the JVM. By default it does.
 */
@ConfigurationProperties(prefix = "tare", ignoreUnknownFields = false)
public record TareProperties(
    @DefaultValue Map<String, ModelProperties> models,
    @DefaultValue Memory memory,
    @DefaultValue Serving serving,
    @DefaultValue Web web,
    @Nullable Integer threads,
    @Nullable String tmpdir,
    @Nullable String library,
    @Nullable Boolean jmx) {

  /**
   * The settings under {@code tare.memory}.
   *
   * @param limit Most native memory that the process may hold, such as 2GB. By default, what the
   *     container has, less the heap and a margin.
   * @param budget Most that all the models may hold together, their calls included. Idle on-demand
   *     models are unloaded to stay within it.
   * @param deviceLimit Most that Tare may hold on each GPU.
   * @param tracing Which objects have their creating line recorded. By default, a sample.
   */
  public record Memory(
      @Nullable Size limit,
      @Nullable Size budget,
      @Nullable Size deviceLimit,
      @Nullable Tracing tracing) {}

  /**
   * The settings under {@code tare.serving}.
   *
   * @param drainTimeout How long calls may go on at shutdown before they are cancelled.
   */
  public record Serving(@DefaultValue("30s") Duration drainTimeout) {
    /** Checks the timeout. */
    public Serving {
      requireNotNegative(drainTimeout, "drain-timeout");
    }
  }

  /**
   * The settings under {@code tare.web}.
   *
   * @param requestScope The TensorScope around each servlet request.
   * @param problemDetails The responses to refused calls.
   */
  public record Web(
      @DefaultValue RequestScope requestScope, @DefaultValue ProblemDetails problemDetails) {}

  /**
   * The settings under {@code tare.web.request-scope}.
   *
   * @param enabled Whether to close the tensors, results and eager sessions that a servlet request
   *     leaves open.
   * @param limit Most that one request's tensors, results and eager values may take. By default
   *     there is no limit.
   */
  public record RequestScope(@DefaultValue("true") boolean enabled, @Nullable Size limit) {}

  /**
   * The settings under {@code tare.web.problem-details}.
   *
   * @param enabled Whether to answer a refused call with an RFC 9457 problem detail.
   * @param includeCause Whether the detail is Tare's own message, which can name nodes, sizes and
   *     lines of code.
   * @param retryAfter How long a client is asked to wait after a 503.
   */
  public record ProblemDetails(
      @DefaultValue("true") boolean enabled,
      @DefaultValue("true") boolean includeCause,
      @DefaultValue("1s") Duration retryAfter) {
    /** Checks the wait. */
    public ProblemDetails {
      requireNotNegative(retryAfter, "retry-after");
    }
  }

  private static void requireNotNegative(Duration time, String property) {
    if (time.isNegative()) {
      throw new IllegalArgumentException(property + " must not be negative, but is " + time);
    }
  }

  /** For what has to be known before there are beans. */
  static TareProperties of(Environment environment) {
    return Binder.get(environment).bindOrCreate("tare", TareProperties.class);
  }
}
