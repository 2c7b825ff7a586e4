package dev.muster.client;

import org.jspecify.annotations.Nullable;

/** Muster could not be reached, or could not do what was asked. */
public class MusterException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  MusterException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
