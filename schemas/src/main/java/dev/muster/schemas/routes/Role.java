package dev.muster.schemas.routes;

import java.util.Locale;

/** What a token allows. No role implies another. */
public enum Role {
  /** Publish requests and store artifacts. */
  SUBMIT,
  /** Read everything. */
  READ,
  /** Stop, resume, message and configure. */
  OPERATE,
  /** Answer what waits for a person's judgement. */
  APPROVE,
  /** Erase a user, which nothing can undo. */
  ERASE;

  public String label() {
    return name().toLowerCase(Locale.ROOT);
  }
}
