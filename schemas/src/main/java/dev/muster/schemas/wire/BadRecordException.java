package dev.muster.schemas.wire;

import org.apache.kafka.common.errors.SerializationException;

/** Bytes that will never decode, however often they are tried. */
public final class BadRecordException extends SerializationException {
  private static final long serialVersionUID = 1L;

  BadRecordException(String message) {
    super(message);
  }

  BadRecordException(String message, Throwable cause) {
    super(message, cause);
  }
}
