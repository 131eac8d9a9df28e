package io.tare.exceptions;

/** Memory was refused. None of it was taken, and the session is still usable. */
public final class TFResourceExhaustedException extends TensorFlowException {
  private static final long serialVersionUID = 1L;

  public TFResourceExhaustedException(String message) {
    super(message);
  }

  public TFResourceExhaustedException(String message, Throwable cause) {
    super(message, cause);
  }
}
