package io.tare.memory;

/**
 * The process's native memory at one moment. The first six figures come from Tare's ledger and are
 * exact. The last two come from the allocator, and include its rounding and its caches.
 *
 * @param liveBytes what open objects and runs in progress hold
 * @param cachedBytes idle memory that is kept for reuse, and given up under pressure
 * @param peakBytes the most that was ever held at once
 * @param limitBytes the most that may be held, as set by {@code tare.memory.limit}
 * @param liveTensors how many tensors Java holds, the values of eager operations included
 * @param reclaimedLeaks how many objects were freed because they were dropped without being closed
 * @param allocatedBytes what the allocator has handed out
 * @param residentBytes an upper bound on what the allocator keeps in physical memory
 */
public record MemoryStats(
    long liveBytes,
    long cachedBytes,
    long peakBytes,
    long limitBytes,
    long liveTensors,
    long reclaimedLeaks,
    long allocatedBytes,
    long residentBytes) {}
