package io.tare.examples.leaks;

import static io.tare.junit.MemoryAssertions.assertNoLeaks;
import static io.tare.junit.MemoryAssertions.assertPeakBelow;
import static io.tare.junit.MemoryAssertions.assertStaysFlat;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.junit.DetectLeaks;
import io.tare.memory.NativeMemory;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A real test would let these assertions fail. Here their messages are what is tested. */
@DetectLeaks
final class ScorerTest {
  private static final float[] REQUEST = {3, 4};

  private final Scorer scorer = new Scorer();

  @AfterEach
  void close() {
    scorer.close();
  }

  @Test
  void theRightWayLeaksNothing() {
    assertEquals(25, scorer.score(REQUEST));
    assertStaysFlat(100, () -> scorer.score(REQUEST));
    assertPeakBelow(4096, () -> scorer.score(REQUEST));
  }

  @Test
  void theUnclosedResultIsNamed() throws IOException {
    String line = line("scoreAndForget", "nothing closes");
    String failure = failure(() -> scorer.scoreAndForget(REQUEST));
    assertMentions(failure, "left 10 objects (40 B) unclosed");
    assertMentions(failure, "made at " + line);
    NativeMemory.trim();
    assertMentions(report(), "and since freed\n  10 tensors (40 B) made at " + line);
  }

  @Test
  void theTensorsInTheListAreNamed() throws IOException {
    String line = line("scoreAndRemember", "the history grows");
    String failure = failure(() -> scorer.scoreAndRemember(REQUEST));
    assertMentions(failure, "10 x tensor float[2] (80 B) made at " + line);
    assertMentions(report(), "10 tensors (80 B) made at " + line);
  }

  @Test
  void theGrowingGraphIsNamed() throws IOException {
    String finding = "keeps growing: nodes were added after 9 runs, at ";
    String line = line("scoreAndScale", "two more nodes");
    assertMentions(failure(() -> scorer.scoreAndScale(REQUEST, 2)), finding + line);
    assertMentions(report(), finding + line);
  }

  private static String failure(Runnable request) {
    Runnable tenRequests = () -> IntStream.range(0, 10).forEach(i -> request.run());
    return assertThrows(AssertionError.class, () -> assertNoLeaks(tenRequests::run)).getMessage();
  }

  private static String report() {
    return NativeMemory.report().toString();
  }

  /** The line of {@link Scorer} whose comment starts so, as Tare shows a line. */
  private static String line(String method, String fault) throws IOException {
    List<String> source =
        Files.readAllLines(Path.of("src/main/java/io/tare/examples/leaks/Scorer.java"));
    long before = source.stream().takeWhile(line -> !line.contains("Fault: " + fault)).count();
    return "%s.%s(Scorer.java:%d)".formatted(Scorer.class.getName(), method, before + 1);
  }

  private static void assertMentions(String text, String phrase) {
    assertTrue(text.contains(phrase), () -> "no '" + phrase + "' in:\n" + text);
  }
}
