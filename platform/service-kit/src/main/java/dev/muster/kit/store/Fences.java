package dev.muster.kit.store;

import dev.muster.schemas.admission.AttemptRef;

/**
 * Remembers which attempts the scheduler has given up on, so that their late writes are refused.
 */
public final class Fences {
  /** The task's id and incarnation follow. */
  public static final Key FENCES = Key.of('|');

  private Fences() {}

  /** Fences the attempt, and those before it. */
  public static void raise(Store store, AttemptRef attempt) {
    if (!refuses(store, attempt)) {
      store.putNumber(key(attempt), attempt.getAttempt());
    }
  }

  public static boolean refuses(StoreView view, AttemptRef attempt) {
    return attempt.getAttempt() <= view.getNumber(key(attempt), Long.MIN_VALUE);
  }

  private static Key key(AttemptRef attempt) {
    return FENCES.text(attempt.getTaskId()).number(attempt.getIncarnation());
  }
}
