package dev.muster.cli.eval;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.task.Verdict;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ScorecardTest {
  private static Report.Builder run(int n, Status status) {
    return Report.newBuilder()
        .setTaskId("t" + n)
        .setStatus(status)
        .setAcceptedAt(Instant.EPOCH)
        .setStartedAt(Instant.ofEpochSecond(100))
        .setEndedAt(Instant.ofEpochSecond(100L + n))
        .setUsage(Usage.newBuilder().setSteps(n).setTokens(100L * n).setCostMicros(1000).build());
  }

  private static Fact fact(Verdict verdict, String... evidence) {
    return Fact.newBuilder()
        .setClaim("a claim")
        .setVerdict(verdict)
        .setEvidence(List.of(evidence))
        .build();
  }

  @Test
  void measuresWhatAnAverageWouldHide() {
    List<Report> reports =
        new ArrayList<>(
            IntStream.rangeClosed(3, 20).mapToObj(n -> run(n, Status.SUCCEEDED).build()).toList());
    reports.add(
        run(1, Status.FAILED)
            .setReason(Reason.VERIFICATION_FAILED)
            .setFacts(List.of(fact(Verdict.CONTRADICTED, "t1#2")))
            .build());
    reports.add(
        run(2, Status.PARTIAL)
            .setReason(Reason.VERIFICATION_FAILED)
            .setFacts(List.of(fact(Verdict.UNVERIFIED)))
            .build());

    assertThat(Scorecard.of("lead", reports))
        .isEqualTo(
            new Scorecard(
                "lead",
                20,
                0.9,
                0.5,
                2,
                19_000,
                1111L,
                new Scorecard.Spread(1, 10, 20),
                new Scorecard.Spread(100, 1000, 2000),
                new Scorecard.Worst("t1", Status.FAILED, Reason.VERIFICATION_FAILED, "")));
  }

  @Test
  void aClaimWithoutEvidenceLowersTheCoverage() {
    Report report =
        run(1, Status.SUCCEEDED)
            .setFacts(List.of(fact(Verdict.UNVERIFIED, "t1#2")))
            .setHypotheses(List.of("a guess"))
            .build();

    assertThat(Scorecard.of("solo", List.of(report)).evidenceCoverage()).isEqualTo(0.5);
  }

  @Test
  void givesNoFigureWhereThereIsNothingToMeasure() {
    Scorecard card = Scorecard.of("solo", List.of(run(1, Status.FAILED).build()));

    assertThat(card.costPerSuccessMicros()).isNull();
    assertThat(card.evidenceCoverage()).isNull();
  }
}
