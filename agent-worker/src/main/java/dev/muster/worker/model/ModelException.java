package dev.muster.worker.model;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** A model call that gave no usable reply, sorted by what can be done about it. */
public final class ModelException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** What went wrong. */
  public enum Kind {
    /** The provider is busy, limiting the rate, or out of reach. */
    UNAVAILABLE,
    /** The request went out and no whole reply came back. */
    LOST,
    STALLED,
    EMPTY,
    CONTEXT_OVERFLOW,
    CREDENTIALS,
    PERMISSION,
    QUOTA,
    /** The provider refuses the request as such: a wrong address, model name or option. */
    REJECTED;

    /** Whether the provider may have done, and billed, the work. */
    public boolean maybeBilled() {
      return this == LOST || this == STALLED || this == EMPTY;
    }
  }

  private final Kind kind;
  private final @Nullable Duration retryAfter;
  private final boolean unreachable;

  public ModelException(Kind kind, String message) {
    this(kind, message, null);
  }

  ModelException(Kind kind, String message, @Nullable Duration retryAfter) {
    this(kind, message, retryAfter, false);
  }

  private ModelException(
      Kind kind, String message, @Nullable Duration retryAfter, boolean unreachable) {
    super(message);
    this.unreachable = unreachable;
    this.kind = kind;
    this.retryAfter = retryAfter;
  }

  /** No request went out: the name did not resolve, or the connection or its TLS failed. */
  public static ModelException unreachable(String message) {
    return new ModelException(Kind.UNAVAILABLE, message, null, true);
  }

  /** Tells an address that may be wrong from a provider that answered that it is busy. */
  public boolean isUnreachable() {
    return unreachable;
  }

  public Kind kind() {
    return kind;
  }

  public @Nullable Duration retryAfter() {
    return retryAfter;
  }
}
