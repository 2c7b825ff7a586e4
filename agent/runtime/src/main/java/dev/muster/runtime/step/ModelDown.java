package dev.muster.runtime.step;

import dev.muster.api.StepException;
import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;

/** A model did not serve a call, perhaps through no fault of the call. It spends no retry. */
public final class ModelDown extends StepException {
  private static final long serialVersionUID = 1L;

  /** How the call failed. */
  public enum Symptom {
    OVERLOADED,
    UNREACHABLE,
    /** Either the provider is broken, or this one request breaks it. */
    SERVER_ERROR,
    /** The connection ended with no reply. Either the server is gone, or the call may be billed. */
    UNANSWERED
  }

  private final Symptom symptom;

  public ModelDown(Symptom symptom, String message, Duration retryAfter) {
    super(ErrorClass.TRANSIENT, message, retryAfter);
    this.symptom = symptom;
  }

  Symptom symptom() {
    return symptom;
  }
}
