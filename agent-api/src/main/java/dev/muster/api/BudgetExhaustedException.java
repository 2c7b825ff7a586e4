package dev.muster.api;

import dev.muster.schemas.task.ErrorClass;

/**
 * A step, call or child did not fit the budget, and did not start. An agent may catch this and
 * report what it has; otherwise the task ends with its saved progress.
 */
public final class BudgetExhaustedException extends StepException {
  private static final long serialVersionUID = 1L;

  public BudgetExhaustedException(String message) {
    super(ErrorClass.QUOTA, message);
  }
}
