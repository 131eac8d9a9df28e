package io.tare.examples.ner;

import io.tare.memory.MemoryStats;
import io.tare.memory.NativeMemory;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.RestController;

/** {@code GET /memory}: Tare's ledger, beside the Java heap and the whole process. */
@RestController
class MemoryController {
  private static final Path PROCESS_STATUS = Path.of("/proc/self/status");

  /** The figures in bytes. {@code rssBytes} is known on Linux only. */
  record Memory(MemoryStats ledger, long heapBytes, @Nullable Long rssBytes) {}

  @GetMapping("/memory")
  Memory memory() throws IOException {
    long heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
    return new Memory(NativeMemory.stats(), heap, rssBytes());
  }

  private static @Nullable Long rssBytes() throws IOException {
    if (Files.isReadable(PROCESS_STATUS)) {
      for (String line : Files.readAllLines(PROCESS_STATUS)) {
        if (line.startsWith("VmRSS:")) {
          return 1024 * Long.parseLong(line.replaceAll("\\D", ""));
        }
      }
    }
    return null;
  }
}
