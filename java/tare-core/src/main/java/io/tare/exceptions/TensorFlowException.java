package io.tare.exceptions;

/** A failure that has no more specific class, such as a missing resource, a timeout or a bug. */
public class TensorFlowException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public TensorFlowException(String message) {
    super(message);
  }

  public TensorFlowException(String message, Throwable cause) {
    super(message, cause);
  }
}
