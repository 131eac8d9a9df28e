/** Tare's native memory as Micrometer meters. */
package io.tare.micrometer;
