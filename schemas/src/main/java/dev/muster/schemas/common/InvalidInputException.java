package dev.muster.schemas.common;

import java.util.function.Supplier;

/** Input that a person or a client got wrong. The message names the cause and is fit to show. */
public final class InvalidInputException extends IllegalArgumentException {
  private static final long serialVersionUID = 1L;

  public InvalidInputException(String message) {
    super(message);
  }

  public InvalidInputException(String message, Throwable cause) {
    super(message, cause);
  }

  /** Reads something, and puts the key that it stands under before any complaint about it. */
  public static <T> T at(String key, Supplier<T> reading) {
    try {
      return reading.get();
    } catch (InvalidInputException e) {
      throw new InvalidInputException(key + ": " + e.getMessage(), e);
    }
  }
}
