/** Families of tensor types, which bound the types that an op accepts. */
package io.tare.types.family;
