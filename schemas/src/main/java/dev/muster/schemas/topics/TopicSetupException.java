package dev.muster.schemas.topics;

import org.jspecify.annotations.Nullable;

/** The cluster cannot be used as it is. The message names each thing to put right. */
public final class TopicSetupException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  TopicSetupException(String message, @Nullable Throwable cause) {
    super(message, cause);
  }
}
