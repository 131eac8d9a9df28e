package io.tare.types.family;

/** A tensor of floating-point numbers. */
public interface TFloating extends TNumber {}
