package dev.muster.schemas.request;

import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.GapKind;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;

/** How a report says that a call was cut off, whatever the reason for which its task ended. */
public final class UnknownOutcomes {
  /** In reports of tasks that release 0.1.0 accepted, this text is all that marks such a gap. */
  private static final String WHY = "it was cut off, and may have had its effect";

  private UnknownOutcomes() {}

  public static Gap gapFor(String tool) {
    return new Gap("the outcome of " + tool, WHY, GapKind.OUTCOME_UNKNOWN);
  }

  public static boolean areIn(Report report) {
    return report.getReason() == Reason.OUTCOME_UNKNOWN
        || report.getGaps().stream().anyMatch(gap -> isOne(gap, report));
  }

  private static boolean isOne(Gap gap, Report report) {
    return gap.getKind() == GapKind.OUTCOME_UNKNOWN
        || (report.getSynthesized() && gap.getWhy().equals(WHY));
  }
}
