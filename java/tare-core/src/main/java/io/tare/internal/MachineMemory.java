package io.tare.internal;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;

/**
 * How much memory this process can have: the machine's, or its container's if that is less. On
 * Linux this reads the kernel's files, because the management beans are slow to start and may be
 * absent.
 */
final class MachineMemory {
  private MachineMemory() {}

  /** {@code root} is the folder that holds {@code proc} and {@code sys}. */
  static long bytes(Path root) {
    long least = physical(root);
    Path groups = root.resolve("sys/fs/cgroup");
    for (String line : read(root.resolve("proc/self/cgroup")).split("\n", -1)) {
      String[] fields = line.split(":", 3);
      if (fields.length < 3) {
        continue;
      }
      if (fields[1].isEmpty()) {
        least = Math.min(least, limit(groups, fields[2], "memory.max"));
      } else if (fields[1].contains("memory")) {
        least =
            Math.min(least, limit(groups.resolve("memory"), fields[2], "memory.limit_in_bytes"));
      }
    }
    return least;
  }

  /** The bytes after {@code label} in a file such as {@code /proc/meminfo}, or 0. */
  static long figure(Path file, String label) {
    String info = read(file);
    int start = info.indexOf(label);
    int end = info.indexOf("kB", start);
    long kibibytes =
        start < 0 || end < 0
            ? 0
            : Settings.parseOrZero(info.substring(start + label.length(), end).strip());
    return kibibytes << 10;
  }

  private static long physical(Path root) {
    long bytes = figure(root.resolve("proc/meminfo"), "MemTotal:");
    return bytes > 0 ? bytes : SystemBean.totalMemory();
  }

  /** The least limit of the group and those above it. A container may see only the top one. */
  private static long limit(Path mount, String group, String file) {
    long least = Long.MAX_VALUE;
    Path folder = Path.of(mount.toString(), group).normalize();
    if (!folder.startsWith(mount)) {
      folder = mount;
    }
    for (; folder != null && folder.startsWith(mount); folder = folder.getParent()) {
      long limit = Settings.parseOrZero(read(folder.resolve(file)).strip());
      if (limit > 0) {
        least = Math.min(least, limit);
      }
    }
    return least;
  }

  /** A file that can't be read sets no limit. */
  private static String read(Path file) {
    try (InputStream in = new FileInputStream(file.toFile())) {
      return new String(in.readAllBytes(), UTF_8);
    } catch (IOException e) {
      return "";
    }
  }

  /** A class of its own, so that Linux never loads the beans. */
  private static final class SystemBean {
    static long totalMemory() {
      return ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
          .getTotalMemorySize();
    }
  }
}
