package io.tare.examples.ner;

import io.tare.exceptions.TFResourceExhaustedException;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpStatus;
import org.springframework.http.HttpStatusCode;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.http.converter.HttpMessageNotReadableException;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;
import org.springframework.web.context.request.WebRequest;
import org.springframework.web.servlet.mvc.method.annotation.ResponseEntityExceptionHandler;
import tools.jackson.core.JacksonException;

/** Answers each refused request with an RFC 9457 problem detail that gives the cause. */
@RestControllerAdvice
class Problems extends ResponseEntityExceptionHandler {
  /** Tare refused the memory before taking it, and its message names the node and the size. */
  @ExceptionHandler
  ProblemDetail overMemoryLimit(TFResourceExhaustedException refusal) {
    return ProblemDetail.forStatusAndDetail(HttpStatus.CONTENT_TOO_LARGE, refusal.getMessage());
  }

  @Override
  protected @Nullable ResponseEntity<Object> handleHttpMessageNotReadable(
      HttpMessageNotReadableException failure,
      HttpHeaders headers,
      HttpStatusCode status,
      WebRequest request) {
    String detail =
        failure.getCause() instanceof JacksonException json
            ? "The body is not valid JSON: " + json.getOriginalMessage()
            : "The body is missing or incomplete.";
    ProblemDetail problem = ProblemDetail.forStatusAndDetail(status, detail);
    return handleExceptionInternal(failure, problem, headers, status, request);
  }
}
