package dev.muster.scheduler.admission.state;

/**
 * The store could not be read. A replay would not meet this, so it must never become a decision.
 */
public final class StoreFailure extends RuntimeException {
  private static final long serialVersionUID = 1;

  StoreFailure(RuntimeException cause) {
    super("the scheduler's state could not be read: " + cause.getMessage(), cause);
  }
}
