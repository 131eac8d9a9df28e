package io.tare.exceptions;

/** An op, data type or option that Tare does not implement. */
public final class TFUnimplementedException extends UnsupportedOperationException {
  private static final long serialVersionUID = 1L;

  public TFUnimplementedException(String message) {
    super(message);
  }

  public TFUnimplementedException(String message, Throwable cause) {
    super(message, cause);
  }
}
