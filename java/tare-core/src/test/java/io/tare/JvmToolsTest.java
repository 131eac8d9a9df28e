package io.tare;

import static io.tare.Failures.assertFails;
import static io.tare.Failures.assertMentions;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.memory.NativeMemory;
import io.tare.memory.NativeMemoryMXBean;
import io.tare.memory.Tracing;
import io.tare.types.TUint8;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import javax.management.JMX;
import javax.management.MBeanServer;
import javax.management.ObjectName;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.tensorflow.ndarray.Shape;

final class JvmToolsTest {
  @TempDir Path folder;

  @Test
  void theBeansRegisterByThemselvesAndShowTheLedger() throws Exception {
    ChildJvm.run(JvmToolsTest.class, "readBeans");
  }

  static void readBeans() throws Exception {
    MBeanServer server = ManagementFactory.getPlatformMBeanServer();
    ObjectName pool = new ObjectName("java.nio:type=BufferPool,name=tare");
    ObjectName memory = new ObjectName("io.tare:type=NativeMemory");
    try (TUint8 held = TUint8.tensorOf(Shape.of(5000))) {
      for (long start = System.nanoTime(); !server.isRegistered(pool); Thread.sleep(20)) {
        assertTrue(System.nanoTime() - start < SECONDS.toNanos(60), "no bean came");
      }
      assertEquals(5000L, server.getAttribute(memory, "LiveBytes"));
      assertEquals(5000L, server.getAttribute(pool, "TotalCapacity"));
      assertEquals(1L, server.getAttribute(pool, "Count"));
      NativeMemoryMXBean bean = JMX.newMXBeanProxy(server, memory, NativeMemoryMXBean.class);
      assertMentions(bean.report(), "uint8[5000]");
      assertTrue(bean.trim() >= 0);
      bean.setTracing("all");
      assertEquals(Tracing.ALL, NativeMemory.tracing());
    }
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aRecordingHasLoadsRefusalsAndLeaks(boolean toDisk) throws Exception {
    String file = "-Drecording=" + folder.resolve("tare.jfr");
    ChildJvm.run(JvmToolsTest.class, "recordEvents", file, "-Ddisk=" + toDisk);
  }

  static void recordEvents() throws Exception {
    Path file = Path.of(System.getProperty("recording"));
    Models.load("v2_counter").close();
    try (Recording recording = new Recording()) {
      recording.setToDisk(Boolean.getBoolean("disk"));
      recording.start();
      Eventful.loadBeRefusedAndLeak();
      recording.dump(file);
    }
    Map<String, RecordedEvent> events = new HashMap<>();
    RecordingFile.readAllEvents(file).forEach(e -> events.put(e.getEventType().getName(), e));
    assertEquals("model 'v2_counter'", events.get("io.tare.Load").getString("owner"));
    assertMentions(events.get("io.tare.Refusal").getString("message"), "1.0 PiB");
    assertMentions(events.get("io.tare.Leak").getString("line"), "loadBeRefusedAndLeak");
    assertEquals(77, events.get("io.tare.Leak").getLong("bytes"));
  }

  @Test
  void withoutARecordingNoClassOfTheRecorderLoads() throws Exception {
    Path log = folder.resolve("classes.log");
    ChildJvm.run(
        Eventful.class, "loadBeRefusedAndLeak", "-Xlog:class+load:file=" + log, "-Dtare.jmx=false");
    String classes = Files.readString(log);
    assertTrue(classes.contains("io.tare.internal.Events"));
    assertFalse(
        classes.contains(" jdk.jfr.") || classes.contains("javax.management.MBeanServerFactory"));
  }

  /** A class of its own, because this one refers to the recorder. */
  static final class Eventful {
    static void loadBeRefusedAndLeak() {
      Models.load("v2_counter").close();
      assertFails(TFResourceExhaustedException.class, () -> TUint8.tensorOf(Shape.of(1L << 50)));
      TUint8.tensorOf(Shape.of(77));
      NativeMemory.trim();
    }
  }

  @Test
  @EnabledOnOs(OS.LINUX)
  void aHeapProfileCanBeStartedLateAndNamesALibraryThatExists() throws Exception {
    Path file = folder.resolve("tare.heap");
    NativeMemory.startHeapProfile();
    try (TUint8 held = TUint8.tensorOf(Shape.of(64 << 20))) {
      NativeMemory.dumpHeapProfile(file);
    } finally {
      NativeMemory.stopHeapProfile();
    }
    Path library = folder.resolve("libtare_jni.so");
    assertMentions(Files.readString(file), "heap_v2/", ": 67108864 [", library + "\n");
    assertTrue(Files.size(library) > 0);
  }
}
