package dev.muster.schemas.registry;

import org.jspecify.annotations.Nullable;

/** The registry gave no answer about the schema. This says nothing about the record: wait. */
public final class RegistryUnavailableException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public RegistryUnavailableException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
