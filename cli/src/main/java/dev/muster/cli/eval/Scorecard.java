package dev.muster.cli.eval;

import static java.util.Objects.requireNonNullElse;

import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Verdict;
import java.time.Duration;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * How one set-up did over many runs.
 *
 * @param evidenceCoverage the share of facts and hypotheses that cite evidence; null if there were
 *     none
 * @param falseClaims facts that a check refuted, and claims of success that failed verification
 * @param costPerSuccessMicros all that was spent, failures included; null if nothing succeeded
 */
record Scorecard(
    String setup,
    int runs,
    double completionRate,
    @Nullable Double evidenceCoverage,
    long falseClaims,
    long p95Ms,
    @Nullable Long costPerSuccessMicros,
    Spread steps,
    Spread tokens,
    Worst worst) {

  /** The least, the middle and the most. */
  record Spread(long min, long median, long max) {
    static Spread of(List<Report> reports, ToLongFunction<Report> measure) {
      return new Spread(
          percentile(reports, measure, 0),
          percentile(reports, measure, 50),
          percentile(reports, measure, 100));
    }
  }

  /** The run to read first. */
  record Worst(String taskId, Status status, Reason reason, String summary) {}

  static Scorecard of(String setup, List<Report> reports) {
    long successes =
        reports.stream().filter(report -> report.getStatus() == Status.SUCCEEDED).count();
    List<Fact> facts = reports.stream().flatMap(report -> report.getFacts().stream()).toList();
    long cited = facts.stream().filter(fact -> !fact.getEvidence().isEmpty()).count();
    // The kernel files a claim without evidence as a hypothesis, which must not raise the share.
    long claims =
        facts.size() + reports.stream().mapToLong(report -> report.getHypotheses().size()).sum();
    long cost = reports.stream().mapToLong(report -> report.getUsage().getCostMicros()).sum();
    Report worst =
        Collections.max(
            reports,
            Comparator.comparing(Report::getStatus)
                .thenComparingLong(Scorecard::falseClaims)
                .thenComparingLong(report -> report.getUsage().getTokens())
                .thenComparingLong(Scorecard::millis));
    return new Scorecard(
        setup,
        reports.size(),
        (double) successes / reports.size(),
        claims == 0 ? null : Double.valueOf((double) cited / claims),
        reports.stream().mapToLong(Scorecard::falseClaims).sum(),
        percentile(reports, Scorecard::millis, 95),
        successes == 0 ? null : Long.valueOf(cost / successes),
        Spread.of(reports, report -> report.getUsage().getSteps()),
        Spread.of(reports, report -> report.getUsage().getTokens()),
        new Worst(worst.getTaskId(), worst.getStatus(), worst.getReason(), worst.getSummary()));
  }

  /** A failed check shows both as the reason and as a refuted fact, and counts once. */
  private static long falseClaims(Report report) {
    long refuted =
        report.getFacts().stream()
            .filter(fact -> fact.getVerdict() == Verdict.CONTRADICTED)
            .count();
    return Math.max(refuted, report.getReason() == Reason.VERIFICATION_FAILED ? 1 : 0);
  }

  private static long millis(Report report) {
    return Duration.between(
            requireNonNullElse(report.getStartedAt(), report.getAcceptedAt()), report.getEndedAt())
        .toMillis();
  }

  private static long percentile(
      List<Report> reports, ToLongFunction<Report> measure, int percent) {
    long[] sorted = reports.stream().mapToLong(measure).sorted().toArray();
    return sorted[Math.max(0, Math.ceilDiv(sorted.length * percent, 100) - 1)];
  }
}
