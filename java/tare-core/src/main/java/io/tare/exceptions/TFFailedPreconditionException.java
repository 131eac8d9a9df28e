package io.tare.exceptions;

/** State that is not ready for the operation, such as an uninitialized variable. */
public final class TFFailedPreconditionException extends TensorFlowException {
  private static final long serialVersionUID = 1L;

  public TFFailedPreconditionException(String message) {
    super(message);
  }

  public TFFailedPreconditionException(String message, Throwable cause) {
    super(message, cause);
  }
}
