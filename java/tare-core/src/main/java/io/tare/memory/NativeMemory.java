package io.tare.memory;

import io.tare.internal.Leaks;
import io.tare.internal.Native;
import io.tare.internal.NativeLibrary;

/** The native memory that Tare holds, which the JVM's own figures don't show. */
public final class NativeMemory {
  private NativeMemory() {}

  /** Returns the figures for the whole process. */
  public static MemoryStats stats() {
    NativeLibrary.require();
    long leaks = Leaks.count();
    long[] figures = Native.memoryStats();
    return new MemoryStats(
        figures[0], figures[1], figures[2], figures[3], figures[4], leaks, figures[5], figures[6]);
  }
}
