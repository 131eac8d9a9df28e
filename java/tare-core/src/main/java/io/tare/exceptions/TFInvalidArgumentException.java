package io.tare.exceptions;

/** A value, shape, type or name that the graph cannot accept. */
public final class TFInvalidArgumentException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  public TFInvalidArgumentException(String message) {
    super(message);
  }

  public TFInvalidArgumentException(String message, Throwable cause) {
    super(message, cause);
  }
}
