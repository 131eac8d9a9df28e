package io.tare.exceptions;

/** The process may not do what the operation asks. */
public final class TFPermissionDeniedException extends TensorFlowException {
  private static final long serialVersionUID = 1L;

  public TFPermissionDeniedException(String message) {
    super(message);
  }

  public TFPermissionDeniedException(String message, Throwable cause) {
    super(message, cause);
  }
}
