package io.tare.spring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import io.tare.Result;
import io.tare.SavedModelBundle;
import io.tare.memory.MemoryOwner;
import io.tare.memory.NativeMemory;
import io.tare.memory.Tracing;
import io.tare.model.CallEvent;
import io.tare.model.ManagedModel;
import io.tare.model.ModelListener;
import io.tare.model.ModelRegistry;
import io.tare.model.ModelStatus.State;
import io.tare.types.TInt32;
import java.io.IOException;
import java.lang.reflect.RecordComponent;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.beans.factory.annotation.Qualifier;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.core.env.MapPropertySource;
import org.springframework.core.io.ByteArrayResource;
import org.springframework.core.io.DescriptiveResource;
import org.springframework.core.io.UrlResource;

class ConfigurationTest {
  @TempDir static Path folder;
  private static Path one;
  private static Path two;

  private final ApplicationContextRunner runner =
      new ApplicationContextRunner()
          .withConfiguration(AutoConfigurations.of(TareAutoConfiguration.class));

  @BeforeAll
  static void writeModels() {
    one = Models.write(folder.resolve("one with spaces"), 1);
    two = Models.write(Models.write(folder.resolve("two"), 1), 2);
  }

  static class Injecting {
    @Bean
    String tagger(
        ManagedModel first,
        @Qualifier("second-model") ManagedModel second,
        @Qualifier("tagger") ManagedModel namesake) {
      return first.name() + " " + second.name() + " " + namesake.name();
    }
  }

  @Test
  void modelsAreInjectedByNameAndFreedWithTheContext() {
    long before = NativeMemory.stats().liveBytes();
    runner
        .withUserConfiguration(Injecting.class)
        .withPropertyValues(
            "tare.models.first.location=" + one,
            "tare.models.second-model.location=" + two,
            "tare.models.tagger.location=" + one)
        .run(
            context -> {
              assertThat(context.getBean("tagger")).isEqualTo("first second-model tagger");
              assertThat(Models.version(context.getBean("second-model", ManagedModel.class)))
                  .isEqualTo(2);
            });
    assertThat(NativeMemory.stats().liveBytes()).isEqualTo(before);
  }

  @Test
  void aLocationIsAnySpringResource() throws IOException {
    Path zip = Models.zip(one, "", folder.resolve("one.zip"));
    Path jar = Models.zip(one.resolve("1"), "models/one/", folder.resolve("application.jar"));
    Path zipInJar = Files.createDirectories(folder.resolve("zipped"));
    Files.copy(zip, zipInJar.resolve("one.zip"));
    URL[] classPath = {
      jar.toUri().toURL(), Models.zip(zipInJar, "", folder.resolve("other.jar")).toUri().toURL()
    };
    byte[] bytes = Files.readAllBytes(zip);
    try (URLClassLoader loader = new URLClassLoader(classPath, getClass().getClassLoader())) {
      runner
          .withClassLoader(loader)
          .withInitializer(
              context ->
                  context.addProtocolResolver(
                      (location, resources) ->
                          location.startsWith("store:") ? new ByteArrayResource(bytes) : null))
          .withPropertyValues(
              "tare.models.path.location=" + one,
              "tare.models.relative.location=" + Path.of("").toAbsolutePath().relativize(one),
              "tare.models.url.location=" + one.toUri(),
              "tare.models.zip.location=file:" + zip,
              "tare.models.folder-in-jar.location=classpath:models/one",
              "tare.models.zip-in-jar.location=classpath:one.zip",
              "tare.models.resolved.location=store://bucket/one.zip")
          .run(
              context ->
                  assertThat(context.getBean(ModelRegistry.class).models())
                      .hasSize(7)
                      .allMatch(model -> Models.version(model) == 1));
    }
  }

  @Test
  void aZipThatCannotBeOpenedIsNamedWithoutItsPassword() {
    runner
        .withInitializer(
            context ->
                context.addProtocolResolver(
                    (location, resources) ->
                        location.startsWith("store:") ? new DescriptiveResource(location) : null))
        .withPropertyValues("tare.models.echo.location=store://user:secret@bucket/one.zip")
        .run(
            context ->
                assertThat(Throwables.getStackTrace(context.getStartupFailure()))
                    .contains("store://user@bucket/one.zip")
                    .doesNotContain("secret"));
  }

  @Test
  void aModelsPropertiesTakeEffect() {
    runner
        .withPropertyValues(
            "tare.models.pinned.location=" + two,
            "tare.models.pinned.version=1",
            "tare.models.pinned.memory-limit=8MB",
            "tare.models.lazy.location=" + two,
            "tare.models.lazy.loading=on-demand",
            "tare.memory.budget=1g")
        .run(
            context -> {
              ModelRegistry models = context.getBean(ModelRegistry.class);
              assertThat(models.budgetBytes()).hasValue(1 << 30);
              assertThat(Models.version(models.model("pinned"))).isEqualTo(1);
              assertThat(owner(NativeMemory.owners(), "model 'pinned'").findAny().orElseThrow())
                  .returns(8L << 20, owner -> owner.limitBytes().orElseThrow());
              assertThat(models.model("lazy").status().state()).isEqualTo(State.UNLOADED);
              assertThat(Models.version(models.model("lazy"))).isEqualTo(2);
            });
  }

  @Test
  void callsOfDifferentLengthsArePaddedIntoOneBatch() {
    List<Integer> sizes = new CopyOnWriteArrayList<>();
    ModelListener listener =
        new ModelListener() {
          @Override
          public Consumer<CallEvent> onCall(String model, String signature) {
            return call -> sizes.add(call.batchSize());
          }
        };
    runner
        .withBean(ModelListener.class, () -> listener)
        .withPropertyValues(
            "tare.models.echo.location=" + one,
            "tare.models.echo.batching.max-size=3",
            "tare.models.echo.batching.max-wait=1m",
            "tare.models.echo.batching.pad-with=-5",
            "tare.models.echo.batching.pad-inputs-with.ids=0")
        .run(
            context -> {
              List<CompletableFuture<Result>> calls = new ArrayList<>();
              for (int length = 1; length <= 3; length++) {
                try (TInt32 ids = Models.ids(length)) {
                  calls.add(context.getBean(ManagedModel.class).callAsync(Map.of("ids", ids)));
                }
              }
              calls.forEach(call -> call.join().close());
              assertThat(sizes).containsExactly(3, 3, 3);
            });
  }

  @Test
  void aCustomizerSetsWhatPropertiesCannot() {
    List<String> warmed = new CopyOnWriteArrayList<>();
    ModelCustomizer customizer =
        (name, options) -> options.warmUp((SavedModelBundle version) -> warmed.add(name));
    runner
        .withBean(ModelCustomizer.class, () -> customizer)
        .withPropertyValues("tare.models.echo.location=" + one)
        .run(context -> assertThat(warmed).containsExactly("echo"));
  }

  @Test
  void aCustomizerThatReturnsNullIsNamed() {
    runner
        .withBean(ModelCustomizer.class, () -> (name, options) -> null)
        .withPropertyValues("tare.models.echo.location=" + one)
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .hasRootCauseMessage("a ModelCustomizer returned null for tare.models.echo"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"300MB", "300m", "300 MiB", "307200KB", "314572800"})
  void theMemorySettingsApplyToALibraryThatIsRunning(String limit) {
    long before = NativeMemory.stats().limitBytes();
    Object value = limit.matches("\\d+") ? (Object) Integer.valueOf(limit) : limit;
    Map<String, Object> yaml = Map.of("tare.memory.limit", value, "tare.memory.tracing", "all");
    try {
      runner
          .withInitializer(
              context ->
                  context
                      .getEnvironment()
                      .getPropertySources()
                      .addLast(new MapPropertySource("yaml", yaml)))
          .run(
              context -> {
                assertThat(NativeMemory.stats().limitBytes()).isEqualTo(300 << 20);
                assertThat(NativeMemory.tracing()).isEqualTo(Tracing.ALL);
                assertThat(System.getProperty("tare.memory.limit")).isNull();
              });
    } finally {
      NativeMemory.setLimit(before);
      NativeMemory.setTracing(Tracing.SAMPLED);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tare.memory.limit=lots | tare.memory.limit | such as 512MB
          tare.memory.limit=0 | tare.memory.limit | positive
          tare.memory.budget=99999999999t | tare.memory.budget | such as 512MB
          tare.memory.limt=1g | tare.memory.limt | unbound
          tare.models.echo.wach=5s | tare.models.echo.wach | unbound
          tare.models.other.watch=5s | tare.models.other | needs a location
          tare.models.echo.max-queued-calls=-1 | tare.models.echo.max-queued-calls | -1
          tare.serving.drain-timeout=-1s | tare.serving | drain-timeout must not
          tare.web.problem-details.retry-after=-1s | tare.web.problem-details | retry-after must not
          tare.models.echo.device=tpu | tare.models.echo.device | cuda:NUMBER
          tare.models.echo.batching.max-wait=5ms | tare.models.echo.batching | max-size
          """)
  void aBadSettingStopsTheStartAndIsNamed(String setting, String property, String cause) {
    runner
        .withPropertyValues("tare.models.echo.location=" + one, setting)
        .run(
            context ->
                assertThat(context.getStartupFailure())
                    .hasStackTraceContaining(property)
                    .hasStackTraceContaining(cause));
  }

  @Test
  void aFailedStartFreesTheModelsThatHadLoaded() {
    long before = NativeMemory.stats().liveBytes();
    runner
        .withPropertyValues(
            "tare.models.a.location=" + one,
            "tare.models.b.location=" + folder.resolve("none"),
            "tare.models.c.location=" + one)
        .run(context -> assertThat(context).hasFailed());
    assertThat(NativeMemory.stats().liveBytes()).isEqualTo(before);
  }

  @Test
  void everyPropertyIsDescribedForIdesAndInTheManual() throws IOException {
    List<Map<String, Object>> properties = new ArrayList<>();
    for (URL file :
        Collections.list(
            getClass()
                .getClassLoader()
                .getResources("META-INF/spring-configuration-metadata.json"))) {
      String json = new UrlResource(file).getContentAsString(UTF_8);
      properties.addAll(JsonPath.read(json, "properties[?(@.name =~ /.*\\btare\\..*/)]"));
    }
    String manual = Files.readString(Path.of("../../docs/spring.md"));
    assertThat(properties)
        .anyMatch(it -> String.valueOf(it.get("type")).contains(ModelProperties.class.getName()))
        .anyMatch(it -> "tare.memory.limit".equals(it.get("name")))
        .allSatisfy(it -> assertThat(it).containsKey("description"))
        .filteredOn(it -> !String.valueOf(it.get("sourceType")).endsWith("TareEndpoint"))
        .allSatisfy(it -> assertThat(manual).contains("`" + it.get("name")));
    for (Class<?> type : List.of(ModelProperties.class, ModelProperties.Batching.class)) {
      for (RecordComponent component : type.getRecordComponents()) {
        String name = component.getName().replaceAll("([A-Z])", "-$1").toLowerCase(Locale.ROOT);
        assertThat(manual).containsPattern("`(batching\\.)?" + name + "[`.]");
      }
    }
  }

  private static Stream<MemoryOwner> owner(MemoryOwner root, String name) {
    return root.name().equals(name)
        ? Stream.of(root)
        : root.children().stream().flatMap(child -> owner(child, name));
  }
}
