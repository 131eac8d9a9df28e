/** Describing a model without loading it, and sharing one that is loaded. */
package io.tare.model;
