package dev.muster.api;

import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;

/** A failure with a class, which decides what happens next: a transient one is tried again. */
public class StepException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final ErrorClass errorClass;
  private final String message;
  private final Duration retryAfter;

  public StepException(ErrorClass errorClass, String message) {
    this(errorClass, message, Duration.ZERO);
  }

  /**
   * A failure that is not tried again before {@code retryAfter}, for which its whole lane pauses.
   */
  public StepException(ErrorClass errorClass, String message, Duration retryAfter) {
    super(message);
    this.errorClass = errorClass;
    this.message = message;
    this.retryAfter = retryAfter;
  }

  public ErrorClass errorClass() {
    return errorClass;
  }

  public Duration retryAfter() {
    return retryAfter;
  }

  @Override
  public String getMessage() {
    return message;
  }
}
