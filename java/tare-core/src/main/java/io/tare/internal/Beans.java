package io.tare.internal;

import io.tare.memory.NativeMemory;
import io.tare.memory.NativeMemoryMXBean;
import java.io.IOException;
import java.lang.management.BufferPoolMXBean;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import javax.management.InstanceAlreadyExistsException;
import javax.management.JMException;
import javax.management.MBeanServer;
import javax.management.MalformedObjectNameException;
import javax.management.ObjectName;

/** Tare's management beans. The cleaner's thread registers them, so that no caller waits. */
final class Beans {
  private static final String MEMORY = "io.tare:type=NativeMemory";
  private static final String POOL = "java.nio:type=BufferPool,name=tare";
  private static final List<ObjectName> REGISTERED = new ArrayList<>();

  private Beans() {}

  static synchronized void register() {
    if (!REGISTERED.isEmpty()) {
      return;
    }
    try {
      register(new Memory(), MEMORY);
      register(new Pool(), POOL);
    } catch (JMException | RuntimeException e) {
      Log.warn("Tare's management beans could not be registered: " + e);
    }
  }

  /** The server would keep the beans' class loader from being unloaded. */
  static synchronized void unregister() {
    for (ObjectName name : REGISTERED) {
      try {
        ManagementFactory.getPlatformMBeanServer().unregisterMBean(name);
      } catch (JMException e) {
        // Someone else has.
      }
    }
    REGISTERED.clear();
  }

  /** Each class loader has a Tare of its own, and the first has the plain name. */
  private static void register(Object bean, String name) throws JMException {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    for (int copy = 1; ; copy++) {
      try {
        ObjectName free = new ObjectName(copy == 1 ? name : name + ",copy=" + copy);
        REGISTERED.add(server.registerMBean(bean, free).getObjectName());
        return;
      } catch (InstanceAlreadyExistsException taken) {
        // The next may be free.
      }
    }
  }

  private static final class Memory implements NativeMemoryMXBean {
    @Override
    public long getLiveBytes() {
      return NativeMemory.stats().liveBytes();
    }

    @Override
    public long getCachedBytes() {
      return NativeMemory.stats().cachedBytes();
    }

    @Override
    public long getPeakBytes() {
      return NativeMemory.stats().peakBytes();
    }

    @Override
    public long getLimitBytes() {
      return NativeMemory.stats().limitBytes();
    }

    @Override
    public long getLiveTensors() {
      return NativeMemory.stats().liveTensors();
    }

    @Override
    public long getReclaimedLeaks() {
      return NativeMemory.stats().reclaimedLeaks();
    }

    @Override
    public long getAllocatedBytes() {
      return NativeMemory.stats().allocatedBytes();
    }

    @Override
    public long getResidentBytes() {
      return NativeMemory.stats().residentBytes();
    }

    @Override
    public long getRefusals() {
      return NativeMemory.refusals();
    }

    @Override
    public String getTracing() {
      return NativeMemory.tracing().name().toLowerCase(Locale.ROOT);
    }

    @Override
    public void setTracing(String level) {
      NativeMemory.setTracing(Settings.parseTracing(level));
    }

    @Override
    public String report() {
      return NativeMemory.report().toString();
    }

    @Override
    public String reportAsJson() {
      return NativeMemory.report().toJson();
    }

    @Override
    public long trim() {
      return NativeMemory.trim();
    }

    @Override
    public void startHeapProfile() {
      NativeMemory.startHeapProfile();
    }

    @Override
    public String dumpHeapProfile() throws IOException {
      Path file = Files.createTempDirectory("tare-profile").resolve("tare.heap");
      NativeMemory.dumpHeapProfile(file);
      return file.toString();
    }

    @Override
    public void stopHeapProfile() {
      NativeMemory.stopHeapProfile();
    }
  }

  private static final class Pool implements BufferPoolMXBean {
    @Override
    public String getName() {
      return "tare";
    }

    @Override
    public long getCount() {
      return NativeMemory.stats().liveTensors();
    }

    @Override
    public long getTotalCapacity() {
      return NativeMemory.stats().liveBytes();
    }

    @Override
    public long getMemoryUsed() {
      return NativeMemory.stats().residentBytes();
    }

    @Override
    public ObjectName getObjectName() {
      try {
        return new ObjectName(POOL);
      } catch (MalformedObjectNameException e) {
        throw new AssertionError(e);
      }
    }
  }
}
