package io.tare.exceptions;

/** The operation lacks valid credentials. */
public final class TFUnauthenticatedException extends TensorFlowException {
  private static final long serialVersionUID = 1L;

  public TFUnauthenticatedException(String message) {
    super(message);
  }

  public TFUnauthenticatedException(String message, Throwable cause) {
    super(message, cause);
  }
}
