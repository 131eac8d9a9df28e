package io.tare.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.DynamicTest.dynamicTest;

import io.tare.docs.Page.Block;
import io.tare.spring.TareProperties;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.MethodOrderer.OrderAnnotation;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.ConfigurationPropertySources;
import org.springframework.boot.env.YamlPropertySourceLoader;
import org.springframework.core.io.ByteArrayResource;

/** Checks each fenced block of the manual, as CONTRIBUTING.md describes. */
@TestMethodOrder(OrderAnnotation.class)
class SamplesTest {
  /** First, since a sample prints what the process holds, and a wrong one leaks. */
  @Order(1)
  @TestFactory
  Stream<DynamicTest> everySampleWorks() {
    return Page.all().filter(Page::isInManual).map(Page::blocks).flatMap(SamplesTest::tests);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          toml   | threads = 2                   | nothing checks
          java   | model.cal(Map.of());          | cannot find symbol
          java   | model.function("none");       | none
          java   | TFloat32.scalarOf(1);         | unclosed
          yaml   | tare.memory.limt: 1GB         | Failed to bind
          sh     | tare inspect --jason          | --jason
          sh     | cargo install --path rust/old | rust/old
          rust   | fn nowhere() {}               | quotes no source
          """)
  void aWrongSampleFails(String language, String text, String complaint) {
    Block block =
        new Page(Repository.ROOT.resolve("wrong.md"), "```" + language + "\n" + text)
            .blocks()
            .get(0);
    assertThatThrownBy(() -> check(block, List.of())).hasMessageContaining(complaint);
  }

  private static Stream<DynamicTest> tests(List<Block> blocks) {
    return IntStream.range(0, blocks.size())
        .filter(at -> !blocks.get(at).marks().contains("output"))
        .mapToObj(
            at ->
                dynamicTest(
                    blocks.get(at).place(),
                    () -> check(blocks.get(at), blocks.subList(at + 1, blocks.size()))));
  }

  private static void check(Block block, List<Block> later) throws Exception {
    switch (block.language()) {
      case "java" -> checkJava(block, later);
      case "sh" -> ShellSample.check(block.text());
      case "yaml" -> bind(block.text());
      case "rust" -> requireQuote(".rs", block.text());
      case "python" -> requireQuote(".py", block.text());
      case "kotlin", "xml", "diff" -> checkBuildScript(block.text());
      default -> fail("nothing checks '" + block.language() + "'; if it is output, mark it so");
    }
  }

  private static void checkJava(Block block, List<Block> later) throws Exception {
    JavaSample sample = JavaSample.compile(block.text());
    if (block.marks().contains("compile-only")) {
      return;
    }
    String printed = sample.run();
    if (sample.form() == JavaSample.Form.PROGRAM) {
      requireQuote(".java", block.text());
      assertThat(printed).isEqualToNormalizingNewlines(later.get(0).text());
    }
  }

  private static void bind(String yaml) throws IOException {
    var file = new ByteArrayResource(yaml.getBytes(StandardCharsets.UTF_8));
    var sources = new YamlPropertySourceLoader().load("sample", file);
    var strict = new NoUnboundElementsBindHandler(BindHandler.DEFAULT);
    new Binder(ConfigurationPropertySources.from(sources))
        .bind("tare", Bindable.of(TareProperties.class), strict)
        .get();
  }

  /** {@link ReferencesTest} checks a dependency's coordinates. */
  private static void checkBuildScript(String text) {
    if (!text.contains("io.tare")) {
      requireQuote(".kts", text.replace("\"URL\"", "\"@git@\""));
    }
  }

  private static void requireQuote(String extension, String text) {
    assertTrue(Repository.hasSource(extension, text), "it quotes no source file:\n" + text);
  }
}
