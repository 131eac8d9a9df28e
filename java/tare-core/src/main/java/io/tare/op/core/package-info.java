/** Constants, and the ops that are methods of {@link io.tare.op.Ops} itself. */
package io.tare.op.core;
