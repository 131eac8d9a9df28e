/**
 * Builds operations, in a graph or eagerly. {@link io.tare.op.Ops} is the entry point; it and the
 * class of each op are generated from the engine's registry.
 */
package io.tare.op;
