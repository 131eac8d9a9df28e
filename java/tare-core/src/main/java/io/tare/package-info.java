/** Graphs, sessions and tensors, under the names that TensorFlow Java gives them. */
package io.tare;
