package dev.muster.schemas.request;

import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskError;
import java.util.EnumSet;
import java.util.Set;

/** What parents and batches agree on about a child's error. */
public final class Errors {
  private static final Set<ErrorClass> LASTING =
      EnumSet.of(
          ErrorClass.CREDENTIALS,
          ErrorClass.PERMISSION,
          ErrorClass.CONFIGURATION,
          ErrorClass.QUOTA,
          ErrorClass.MISSING_AGENT,
          ErrorClass.MISSING_TOOL,
          ErrorClass.STALLED,
          ErrorClass.EMPTY_REPLY);

  private Errors() {}

  /** Whether the report has an error that another try would meet again. */
  public static boolean wouldRecur(Report report) {
    TaskError error = report.getError();
    return error != null && LASTING.contains(error.getKind());
  }
}
