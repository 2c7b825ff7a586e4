package dev.muster.kit.http;

import io.micronaut.http.HttpStatus;
import io.micronaut.http.MutableHttpResponse;

/** Ends a request with {@code {"error": {"code", "message"}}}. */
public final class ApiException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final HttpStatus status;
  private final String code;

  public ApiException(HttpStatus status, String code, String message) {
    super(message, null, false, false);
    this.status = status;
    this.code = code;
  }

  public static ApiException badRequest(String message) {
    return new ApiException(HttpStatus.BAD_REQUEST, "bad_request", message);
  }

  public static ApiException unauthorized() {
    return new ApiException(
        HttpStatus.UNAUTHORIZED, "unauthorized", "This needs a valid bearer token.");
  }

  public static ApiException badSignature(String message) {
    return new ApiException(HttpStatus.UNAUTHORIZED, "bad_signature", message);
  }

  public static ApiException notFound(String message) {
    return new ApiException(HttpStatus.NOT_FOUND, "not_found", message);
  }

  public static ApiException unavailable(String message) {
    return new ApiException(HttpStatus.SERVICE_UNAVAILABLE, "unavailable", message);
  }

  public MutableHttpResponse<byte[]> reply() {
    return Replies.json(Replies.error(code, String.valueOf(getMessage()))).status(status);
  }
}
