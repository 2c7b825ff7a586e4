package dev.muster.index.projection;

import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import java.util.List;

/** Finds the words in which a report says what went wrong. */
final class Problems {
  private Problems() {}

  static String of(Report report) {
    if (report.getError() != null) {
      return report.getError().getMessage();
    }
    List<String> gaps = report.getGaps().stream().map(Gap::getWhy).toList();
    // A synthesized summary begins with the cause, which is also a gap, and goes on with progress.
    return gaps.stream()
        .filter(why -> !why.isBlank())
        .filter(
            why ->
                !report.getSynthesized()
                    || report.getSummary().regionMatches(0, why, 0, why.length() - 1))
        .findFirst()
        .orElse(report.getSummary());
  }
}
