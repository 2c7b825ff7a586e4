package dev.muster.schemas.request;

import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;

/** How a report says that a call was cut off, whatever the reason for which its task ended. */
public final class UnknownOutcomes {
  private static final String WHY = "it was cut off, and may have had its effect";

  private UnknownOutcomes() {}

  public static Gap gapFor(String tool) {
    return new Gap("the outcome of " + tool, WHY);
  }

  public static boolean areIn(Report report) {
    return report.getReason() == Reason.OUTCOME_UNKNOWN
        || report.getGaps().stream().anyMatch(gap -> gap.getWhy().equals(WHY));
  }
}
