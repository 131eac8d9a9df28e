package io.tare.spring.web;

import io.tare.exceptions.TFResourceExhaustedException;
import io.tare.internal.Refusals;
import io.tare.internal.Shortage;
import io.tare.model.DeadlineExceededException;
import io.tare.model.ModelUnavailableException;
import io.tare.model.OverloadedException;
import io.tare.model.RequestTooLargeException;
import io.tare.spring.TareProperties.ProblemDetails;
import org.jspecify.annotations.Nullable;
import org.springframework.http.HttpHeaders;
import org.springframework.http.ProblemDetail;
import org.springframework.http.ResponseEntity;
import org.springframework.web.bind.annotation.ExceptionHandler;
import org.springframework.web.bind.annotation.RestControllerAdvice;

/**
 * Answers a refused call with an RFC 9457 problem, whose status says whether to try again. The
 * application's own handlers come first.
 */
@RestControllerAdvice
final class RefusalAdvice {
  private enum Problem {
    OVERLOADED(503, "overloaded", "The service is busy. Try again shortly."),
    OUT_OF_MEMORY(503, "out-of-memory", "There is not enough memory for this request now."),
    TOO_LARGE(413, "too-large", "The request needs more memory than the service allows."),
    LATE(504, "deadline-exceeded", "The model did not answer in time."),
    UNAVAILABLE(503, "unavailable", "The model is not available.");

    final int status;
    final String reason;
    final String plainDetail;

    Problem(int status, String reason, String plainDetail) {
      this.status = status;
      this.reason = reason;
      this.plainDetail = plainDetail;
    }
  }

  private final ProblemDetails settings;

  RefusalAdvice(ProblemDetails settings) {
    this.settings = settings;
  }

  @ExceptionHandler
  ResponseEntity<ProblemDetail> overloaded(OverloadedException refusal) {
    return answer(Problem.OVERLOADED, refusal.model(), refusal.getMessage());
  }

  @ExceptionHandler
  ResponseEntity<ProblemDetail> tooLarge(RequestTooLargeException refusal) {
    return answer(Problem.TOO_LARGE, refusal.model(), refusal.getMessage());
  }

  @ExceptionHandler
  ResponseEntity<ProblemDetail> late(DeadlineExceededException refusal) {
    return answer(Problem.LATE, refusal.model(), refusal.getMessage());
  }

  /** Why a model doesn't load is about the server's files, and is for its health details. */
  @ExceptionHandler
  ResponseEntity<ProblemDetail> unavailable(ModelUnavailableException refusal) {
    return answer(Problem.UNAVAILABLE, refusal.model(), null);
  }

  /** From outside a managed call: a tensor, an eager op, or a plain session's run. */
  @ExceptionHandler
  ResponseEntity<ProblemDetail> refused(TFResourceExhaustedException refusal) {
    if (Shortage.of(refusal).isEmpty()) {
      // A full disk is the server's fault, like any other exception.
      throw refusal;
    }
    Problem problem = Refusals.isFinal(refusal) ? Problem.TOO_LARGE : Problem.OUT_OF_MEMORY;
    return answer(problem, null, refusal.getMessage());
  }

  private ResponseEntity<ProblemDetail> answer(
      Problem problem, @Nullable String model, @Nullable String cause) {
    ProblemDetail body = ProblemDetail.forStatus(problem.status);
    body.setDetail(settings.includeCause() && cause != null ? cause : problem.plainDetail);
    body.setProperty("reason", problem.reason);
    if (model != null) {
      body.setProperty("model", model);
    }
    ResponseEntity.BodyBuilder response = ResponseEntity.status(problem.status);
    if (problem.status == 503) {
      long seconds = Math.max(1, settings.retryAfter().toSeconds());
      response.header(HttpHeaders.RETRY_AFTER, Long.toString(seconds));
    }
    return response.body(body);
  }
}
