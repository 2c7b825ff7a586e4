package dev.muster.infra;

/** A folder or a port belongs to another process. The message is fit to show to the user. */
public final class InUseException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  InUseException(String message) {
    super(message);
  }
}
