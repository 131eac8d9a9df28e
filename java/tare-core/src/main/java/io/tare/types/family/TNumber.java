package io.tare.types.family;

/** A tensor of numbers. */
public interface TNumber extends TType {}
