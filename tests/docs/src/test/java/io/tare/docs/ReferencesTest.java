package io.tare.docs;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.MethodSource;

/** What a page names exists, be it in a sample or in a sentence. */
@ParameterizedClass
@MethodSource("io.tare.docs.Page#all")
class ReferencesTest {
  @Parameter Page page;

  @Test
  void relativeLinksResolve() {
    assertThat(page.links().filter(link -> !link.startsWith("https://")))
        .allSatisfy(
            link -> {
              String[] parts = link.split("#", 2);
              Path target = parts[0].isEmpty() ? page.file() : page.file().resolveSibling(parts[0]);
              assertThat(target).exists();
              if (parts.length == 2) {
                assertThat(Page.read(target).anchors()).contains(parts[1]);
              }
            });
  }

  @Test
  void gradleTasksExist() {
    Stream<String> tasks =
        Repository.find("\\./gradlew ([^`#\n]*?)(?= --tests| --args|[`#\n])", page.text())
            .flatMap(arguments -> Stream.of(arguments.split(" +")))
            .filter(argument -> !argument.startsWith("-"));
    assertThat(tasks).allMatch(Repository::hasTask, "is a task");
  }

  @Test
  void coordinatesAreThoseOfThisVersionsModules() {
    String text = page.text().replaceAll("</(groupId|artifactId)>\\s*<(artifactId|version)>", ":");
    assertThat(Repository.find("(io\\.tare:tare[\\w-]*(:[\\w.-]*\\w)?)", text))
        .allMatch(
            named ->
                Repository.list("modules").stream()
                    .anyMatch(module -> module.equals(named) || module.startsWith(named + ":")),
            "is a module");
  }

  @Test
  void systemPropertiesAreOnesThatTareReads() {
    assertThat(Repository.find("-D(tare[\\w.-]*\\w)", page.text()))
        .allMatch(name -> Repository.hasSource("Settings.java", '"' + name + '"'), "is read");
  }
}
