package io.tare;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Tag("slow")
@EnabledOnOs(OS.LINUX)
final class SoakTest {
  @Test
  void mixedTrafficLeavesNoBytesPagesThreadsOrFiles() throws Exception {
    long minutes = Long.getLong("soak.minutes", 2);
    List<String> flags = new ArrayList<>(Soak.FLAGS);
    flags.add("-Dsoak.minutes=" + minutes);
    if (minutes < 30) {
      // The optimizing compiler takes some 20 MB in its first minutes, which would count as growth.
      flags.add("-XX:TieredStopAtLevel=1");
    }
    Duration patience = Duration.ofMinutes(minutes + 5);
    System.out.print(ChildJvm.runWithin(patience, Soak.class, "run", flags));
  }
}
