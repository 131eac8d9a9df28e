package io.tare.internal;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

final class SettingsTest {
  private static final long GIB = 1L << 30;

  @TempDir Path root;

  @Test
  void sizesAreWrittenAsForXmx() {
    assertEquals(1000, Settings.parseSize("1000"));
    assertEquals(512L << 20, Settings.parseSize("512m"));
    assertEquals(2 * GIB, Settings.parseSize(" 2G "));
    for (String bad : List.of("", "m", "0", "-1g", "1.5g", "512mb", "99999999999t")) {
      assertThrows(IllegalArgumentException.class, () -> Settings.parseSize(bad), bad);
    }
  }

  @Test
  void theThreadCountIsPositive() {
    assertEquals(2, Settings.parseThreads("2"));
    for (String bad : List.of("0", "-1", "two", "1000000")) {
      assertThrows(IllegalArgumentException.class, () -> Settings.parseThreads(bad), bad);
    }
  }

  @Test
  void theDefaultLimitIsWhatTheHeapLeavesButAtLeastAQuarter() {
    assertEquals(7 * GIB, Settings.defaultLimit(10 * GIB, 2 * GIB));
    assertEquals(GIB, Settings.defaultLimit(4 * GIB, 4 * GIB));
    assertEquals(GIB, Settings.defaultLimit(4 * GIB, Long.MAX_VALUE));
  }

  @Test
  void aVersion2GroupIsBoundByItsParents() throws IOException {
    write("proc/meminfo", "MemTotal:       16777216 kB\nMemFree: 1 kB\n");
    write("proc/self/cgroup", "0::/pod/app\n");
    write("sys/fs/cgroup/pod/app/memory.max", "max\n");
    assertEquals(16 * GIB, MachineMemory.bytes(root));
    write("sys/fs/cgroup/pod/memory.max", 2 * GIB + "\n");
    assertEquals(2 * GIB, MachineMemory.bytes(root));
  }

  @Test
  void aVersion1ContainerSeesItsGroupAtTheTop() throws IOException {
    write("proc/meminfo", "MemTotal:       16777216 kB\n");
    write("proc/self/cgroup", "5:cpu,cpuacct:/docker/abc\n4:memory:/docker/abc\n");
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    assertEquals(16 * GIB, MachineMemory.bytes(root));
    write("sys/fs/cgroup/memory/memory.limit_in_bytes", 3 * GIB + "\n");
    assertEquals(3 * GIB, MachineMemory.bytes(root));
  }

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }
}
