/** Finds leaks of native memory in tests. Start with {@link io.tare.junit.DetectLeaks}. */
package io.tare.junit;
