package io.tare.spring;

import io.tare.model.ModelListener;
import io.tare.model.ModelOptions;
import io.tare.model.ModelRegistry;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfiguration;
import org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Starts Tare, and loads the models under {@code tare.models}. */
@AutoConfiguration(before = ApplicationAvailabilityAutoConfiguration.class)
@EnableConfigurationProperties(TareProperties.class)
@Import(ModelBeans.class)
public final class TareAutoConfiguration {
  static final String REGISTRY = "tareModelRegistry";

  TareAutoConfiguration() {}

  @Bean
  static LibraryStart tareLibraryStart(Environment environment) {
    return new LibraryStart(TareProperties.of(environment));
  }

  /** Spring closes it after the web server has finished its requests. */
  @Bean(REGISTRY)
  @Lazy(false)
  ModelRegistry tareModelRegistry(
      TareProperties properties,
      ApplicationContext context,
      ObjectProvider<ModelCustomizer> customizers,
      ObjectProvider<ModelListener> listeners) {
    // Every model's settings are checked before the first takes time to load.
    List<ModelCustomizer> changes = customizers.orderedStream().toList();
    Map<String, ModelOptions> models = new LinkedHashMap<>();
    properties
        .models()
        .forEach((name, model) -> models.put(name, ConfiguredOptions.of(name, model, context)));
    for (ModelCustomizer change : changes) {
      models.replaceAll(
          (name, options) ->
              Objects.requireNonNull(
                  change.customize(name, options),
                  "a ModelCustomizer returned null for tare.models." + name));
    }

    ModelRegistry.Builder builder =
        ModelRegistry.builder().drainTimeout(properties.serving().drainTimeout());
    if (properties.memory().budget() != null) {
      builder.budget(properties.memory().budget().bytes());
    }
    listeners.orderedStream().forEach(builder::listener);
    ModelRegistry registry = builder.build();
    try {
      models.forEach(registry::register);
      return registry;
    } catch (RuntimeException | Error e) {
      // Spring destroys only the beans that it was given.
      registry.close();
      throw e;
    }
  }

  @Bean
  @ConditionalOnMissingBean(ApplicationAvailability.class)
  ModelAvailability applicationAvailability(ObjectProvider<ModelRegistry> registry) {
    return new ModelAvailability(registry);
  }
}
