package dev.muster.api;

import java.time.Duration;
import java.util.Set;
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

  private static final int NOT_CONNECTED = -1;
  private static final int UNANSWERED = -2;
  private static final Set<Integer> BUSY = Set.of(503, 529);

  private final Kind kind;
  private final @Nullable Duration retryAfter;
  private final int status;

  public ModelException(Kind kind, String message) {
    this(kind, message, null, 0);
  }

  /** An error that came with an HTTP status. */
  public ModelException(Kind kind, String message, @Nullable Duration retryAfter, int status) {
    super(message);
    this.kind = kind;
    this.retryAfter = retryAfter;
    this.status = status;
  }

  /** No request went out: the name did not resolve, or the connection or its TLS failed. */
  public static ModelException unreachable(String message) {
    return new ModelException(Kind.UNAVAILABLE, message, null, NOT_CONNECTED);
  }

  /** The request went out, and the connection ended before any status came. */
  public static ModelException unanswered(String message) {
    return new ModelException(Kind.LOST, message, null, UNANSWERED);
  }

  public boolean isUnanswered() {
    return status == UNANSWERED;
  }

  /** Tells an address that may be wrong from a provider that answered that it is busy. */
  public boolean isUnreachable() {
    return status == NOT_CONNECTED;
  }

  /** A 5xx that does not say "busy", so that this one request may be its cause. */
  public boolean isServerError() {
    return kind == Kind.UNAVAILABLE && status >= 500 && !BUSY.contains(status);
  }

  /** The same failure in other words. */
  public ModelException withMessage(String message) {
    return new ModelException(kind, message, retryAfter, status);
  }

  public Kind kind() {
    return kind;
  }

  public @Nullable Duration retryAfter() {
    return retryAfter;
  }
}
