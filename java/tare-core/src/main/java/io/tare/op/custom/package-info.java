/** Ops written in Java, for models that need an op which Tare lacks. */
package io.tare.op.custom;
