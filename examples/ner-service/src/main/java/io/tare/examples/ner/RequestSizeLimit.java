package io.tare.examples.ner;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Type;
import org.springframework.beans.factory.annotation.Value;
import org.springframework.core.MethodParameter;
import org.springframework.http.HttpHeaders;
import org.springframework.http.HttpInputMessage;
import org.springframework.http.HttpStatus;
import org.springframework.http.converter.HttpMessageConverter;
import org.springframework.util.unit.DataSize;
import org.springframework.web.bind.annotation.ControllerAdvice;
import org.springframework.web.server.ResponseStatusException;
import org.springframework.web.servlet.mvc.method.annotation.RequestBodyAdviceAdapter;

/** Refuses a large body by its declared length or, if it is chunked, one byte past the limit. */
@ControllerAdvice
class RequestSizeLimit extends RequestBodyAdviceAdapter {
  private final int limit;

  RequestSizeLimit(@Value("${ner.max-request-size}") DataSize limit) {
    if (limit.toBytes() <= 0 || limit.toGigabytes() > 0) {
      throw new IllegalArgumentException(
          "ner.max-request-size is " + limit + "; it must be positive and under 1GB.");
    }
    this.limit = (int) limit.toBytes();
  }

  @Override
  public boolean supports(
      MethodParameter parameter, Type target, Class<? extends HttpMessageConverter<?>> converter) {
    return true;
  }

  @Override
  public HttpInputMessage beforeBodyRead(
      HttpInputMessage request,
      MethodParameter parameter,
      Type target,
      Class<? extends HttpMessageConverter<?>> converter)
      throws IOException {
    check(request.getHeaders().getContentLength());
    byte[] body = request.getBody().readNBytes(limit + 1);
    check(body.length);
    return new HttpInputMessage() {
      @Override
      public InputStream getBody() {
        return new ByteArrayInputStream(body);
      }

      @Override
      public HttpHeaders getHeaders() {
        return request.getHeaders();
      }
    };
  }

  private void check(long bytes) {
    if (bytes > limit) {
      throw new ResponseStatusException(
          HttpStatus.CONTENT_TOO_LARGE,
          "The body is over the limit of %d bytes. Split the text, or raise ner.max-request-size."
              .formatted(limit));
    }
  }
}
