package io.tare.memory;

import java.io.IOException;

/** {@link NativeMemory} for JMX, under the name {@code io.tare:type=NativeMemory}. */
public interface NativeMemoryMXBean {
  /** Returns {@link MemoryStats#liveBytes}. */
  long getLiveBytes();

  /** Returns {@link MemoryStats#cachedBytes}. */
  long getCachedBytes();

  /** Returns {@link MemoryStats#peakBytes}. */
  long getPeakBytes();

  /** Returns {@link MemoryStats#limitBytes}. */
  long getLimitBytes();

  /** Returns {@link MemoryStats#liveTensors}. */
  long getLiveTensors();

  /** Returns {@link MemoryStats#reclaimedLeaks}. */
  long getReclaimedLeaks();

  /** Returns {@link MemoryStats#allocatedBytes}. */
  long getAllocatedBytes();

  /** Returns {@link MemoryStats#residentBytes}. */
  long getResidentBytes();

  /** Returns {@link NativeMemory#refusals}. */
  long getRefusals();

  /** Returns {@code off}, {@code sampled} or {@code all}. */
  String getTracing();

  /** Sets the level of {@link Tracing} by its name. */
  void setTracing(String level);

  /** Returns {@link NativeMemory#report} as text. */
  String report();

  /** Returns {@link NativeMemory#report} as JSON. */
  String reportAsJson();

  /** Calls {@link NativeMemory#trim}. */
  long trim();

  /** Calls {@link NativeMemory#startHeapProfile}. */
  void startHeapProfile();

  /** Dumps a heap profile into a new temporary folder, and returns the file's path. */
  String dumpHeapProfile() throws IOException;

  /** Calls {@link NativeMemory#stopHeapProfile}. */
  void stopHeapProfile();
}
