/** The tensor types, one for each element type. */
package io.tare.types;
