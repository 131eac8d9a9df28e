package io.tare.internal;

import io.tare.memory.MemoryReport.Group;
import jdk.jfr.Category;
import jdk.jfr.DataAmount;
import jdk.jfr.Description;
import jdk.jfr.Event;
import jdk.jfr.Label;
import jdk.jfr.Name;
import jdk.jfr.StackTrace;
import jdk.jfr.Timespan;

/** The event types, which only {@link Events} may touch. */
final class FlightEvents {
  @Name("io.tare.Load")
  @Label("Load")
  @Category("Tare")
  @Description("A model was loaded, or a graph imported")
  static final class Load extends Event {
    @Label("Owner")
    String owner = "";

    @Label("Native Size")
    @DataAmount
    long bytes;

    @Label("Load Time")
    @Timespan
    long loadTime;
  }

  @Name("io.tare.Refusal")
  @Label("Refusal")
  @Category("Tare")
  @Description("Native memory was refused because of a limit")
  static final class Refusal extends Event {
    @Label("Message")
    String message = "";
  }

  @Name("io.tare.Leak")
  @Label("Leak")
  @Category("Tare")
  @Description("Objects were freed that had been dropped without being closed")
  @StackTrace(false)
  static final class Leak extends Event {
    @Label("Kind")
    String kind = "";

    @Label("Creating Line")
    String line = "";

    @Label("Count")
    long count;

    @Label("Native Size")
    @DataAmount
    long bytes;
  }

  private FlightEvents() {}

  static void load(String owner, long bytes, long nanos) {
    Load event = new Load();
    event.owner = owner;
    event.bytes = bytes;
    event.loadTime = nanos;
    event.commit();
  }

  static void refusal(String message) {
    Refusal event = new Refusal();
    event.message = message;
    event.commit();
  }

  static void leak(Group leaked) {
    Leak event = new Leak();
    event.kind = leaked.kind();
    event.line = leaked.line().orElse("");
    event.count = leaked.count();
    event.bytes = leaked.bytes();
    event.commit();
  }
}
