package io.tare.programs;

import static org.junit.jupiter.api.Assertions.assertIterableEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

final class ProgramsTest {
  static List<Class<?>> programs() {
    return Programs.ALL;
  }

  @ParameterizedTest
  @MethodSource("programs")
  void printsWhatItPrintsOnTensorFlowJava(Class<?> program)
      throws IOException, ReflectiveOperationException {
    List<String> recorded = Files.readAllLines(Programs.recording(Path.of("recorded"), program));
    assertIterableEquals(recorded, Programs.outputOf(program).lines().toList());
  }
}
