/** Who holds native memory, and how much. */
package io.tare.memory;
