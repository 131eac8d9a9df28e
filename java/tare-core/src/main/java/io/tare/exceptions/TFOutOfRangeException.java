package io.tare.exceptions;

/** An attempt to go past the end of a valid range. */
public final class TFOutOfRangeException extends TensorFlowException {
  private static final long serialVersionUID = 1L;

  public TFOutOfRangeException(String message) {
    super(message);
  }

  public TFOutOfRangeException(String message, Throwable cause) {
    super(message, cause);
  }
}
