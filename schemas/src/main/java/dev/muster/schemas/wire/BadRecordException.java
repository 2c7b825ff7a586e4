package dev.muster.schemas.wire;

import org.apache.kafka.common.errors.SerializationException;

/** Bytes that will never decode, however often they are tried. */
public final class BadRecordException extends SerializationException {
  private static final long serialVersionUID = 1L;

  public BadRecordException(String message) {
    super(message);
  }

  public BadRecordException(String message, Throwable cause) {
    super(message, cause);
  }
}
