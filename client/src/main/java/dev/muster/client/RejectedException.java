package dev.muster.client;

import dev.muster.schemas.task.Rejection;

/** A request became no task, so it will have no report. */
public final class RejectedException extends MusterException {
  private static final long serialVersionUID = 1L;

  private final Rejection rejection;

  RejectedException(Rejection rejection) {
    super(rejection.getMessage(), null);
    this.rejection = rejection;
  }

  public Rejection rejection() {
    return rejection;
  }
}
