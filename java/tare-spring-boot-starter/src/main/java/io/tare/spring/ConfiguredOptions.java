package io.tare.spring;

import static io.tare.internal.ModelSource.withoutPassword;

import io.tare.Device;
import io.tare.model.Batching;
import io.tare.model.ModelOptions;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Path;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.source.InvalidConfigurationPropertyValueException;
import org.springframework.core.io.ClassPathResource;
import org.springframework.core.io.ContextResource;
import org.springframework.core.io.Resource;
import org.springframework.core.io.ResourceLoader;

/** Turns one model's properties into its options, and names the property that is at fault. */
final class ConfiguredOptions {
  /** One letter would be a drive. */
  private static final Pattern SCHEME = Pattern.compile("[A-Za-z][A-Za-z0-9+.-]+:");

  private final String prefix;
  private ModelOptions options;

  private ConfiguredOptions(String name, String location, ResourceLoader resources) {
    prefix = "tare.models." + name + ".";
    try {
      options = locate(location, resources);
    } catch (IOException | IllegalArgumentException e) {
      throw invalid("location", location, e);
    }
  }

  static ModelOptions of(String name, ModelProperties model, ResourceLoader resources) {
    return new ConfiguredOptions(name, model.location(), resources)
        .set("tags", model.tags().toArray(String[]::new), ModelOptions::tags)
        .set(
            "signatures",
            model.signatures().toArray(String[]::new),
            ModelOptions::requireSignatures)
        .set("loading", model.loading(), ModelOptions::loading)
        .set("watch", model.watch(), ModelOptions::watch)
        .set("version", model.version(), ModelOptions::pin)
        .set("timeout", model.timeout(), ModelOptions::timeout)
        .set("memory-limit", model.memoryLimit(), (to, size) -> to.memoryLimit(size.bytes()))
        .set("device", model.device(), (to, device) -> onDevice(to, device, model))
        .set("max-concurrent-runs", model.maxConcurrentRuns(), ModelOptions::maxConcurrentRuns)
        .set("max-queued-calls", model.maxQueuedCalls(), ModelOptions::maxQueuedCalls)
        .set("batching", model.batching(), (to, given) -> to.batching(batching(given)))
        .options
        .warmUp(model.warmUp())
        .loader(
            loader -> {
              if (model.servingOnly()) {
                loader.servingOnly();
              }
            });
  }

  private static ModelOptions locate(String location, ResourceLoader resources) throws IOException {
    // A web application would look for a bare path among its pages.
    if (!SCHEME.matcher(location).lookingAt()) {
      return ModelOptions.at(Path.of(location));
    }
    Resource resource = resources.getResource(location);
    if (resource instanceof ContextResource) {
      // Spring doesn't know the scheme, but a java.nio.file provider may.
      return ModelOptions.at(location);
    }
    if (resource.isFile()) {
      return ModelOptions.at(resource.getFile().toPath());
    }
    if (resource instanceof ClassPathResource || location.startsWith("jar:")) {
      // A jar need not have an entry for the model's folder, and Tare finds it without.
      return resource.exists() ? ModelOptions.at(resource.getURL()) : ModelOptions.at(location);
    }
    return ModelOptions.ofZip(() -> open(resource, location));
  }

  /** A failure goes to the log, the health details and the page. Its cause would show the URL. */
  @SuppressWarnings("UnusedException")
  private static InputStream open(Resource zip, String location) throws IOException {
    try {
      return zip.getInputStream();
    } catch (IOException e) {
      throw new IOException(withoutPassword(location) + ": " + withoutPassword(e));
    }
  }

  private static ModelOptions onDevice(ModelOptions options, String name, ModelProperties model) {
    Size limit = model.deviceMemoryLimit();
    Device limited =
        Device.of(name).withMemoryLimit(limit == null ? Long.MAX_VALUE : limit.bytes());
    Device device = model.allowTf32() ? limited.allowingTf32() : limited;
    return options.loader(loader -> loader.withDevice(device));
  }

  private static Batching batching(ModelProperties.Batching given) {
    Batching batching = Batching.of(given.maxSize(), given.maxWait());
    if (given.padWith() != null) {
      batching = batching.padWith(given.padWith());
    }
    for (Map.Entry<String, Double> input : given.padInputsWith().entrySet()) {
      batching = batching.padWith(input.getKey(), input.getValue());
    }
    return batching;
  }

  private <T> ConfiguredOptions set(
      String property, @Nullable T value, BiFunction<ModelOptions, T, ModelOptions> setter) {
    if (value != null) {
      try {
        options = setter.apply(options, value);
      } catch (IllegalArgumentException e) {
        throw invalid(property, value, e);
      }
    }
    return this;
  }

  private RuntimeException invalid(String property, Object value, Exception cause) {
    return new InvalidConfigurationPropertyValueException(
        prefix + property, value, cause.getMessage());
  }
}
