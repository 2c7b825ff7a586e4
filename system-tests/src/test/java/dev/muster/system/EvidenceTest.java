package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.admission.Accepted;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Plants each kind of fault in the evidence of a sound run. */
class EvidenceTest {
  private final List<TaskRequest> requests = new ArrayList<>(List.of(ChaosLoad.tree("r")));
  private final List<Event> decisions = new ArrayList<>();
  private final List<Report> reports =
      new ArrayList<>(List.of(report("r", "lead"), report("c", "clerk")));
  private final List<Report> reportsWritten = new ArrayList<>(reports);
  private final List<String> paid = new ArrayList<>(List.of("c"));
  private final List<String> rowsPaid = new ArrayList<>(List.of("ledger 1"));
  private final List<String> spent = new ArrayList<>(List.of("r"));
  private final List<String> written = new ArrayList<>(List.of("r c"));
  private final Set<String> rows = new HashSet<>(written);
  private final List<String> results = new ArrayList<>(List.of("1", "2"));
  private final Evidence evidence =
      new Evidence(
          requests,
          decisions,
          reports,
          reportsWritten,
          Map.of(
              ChaosAgents.PAID,
              paid,
              ChaosAgents.ROWS_PAID,
              rowsPaid,
              ChaosAgents.SPENT,
              spent,
              ChaosAgents.WRITTEN,
              written),
          new Evidence.Relayed(Map.of("k", List.of("1", "2")), Map.of("k", results)),
          rows);

  @BeforeEach
  void theRunIsSoundBeforehand() {
    assertThat(evidence.violations()).isEmpty();
  }

  @Test
  void aSecondReportAndAMissingOne() {
    reports.add(reports.getLast());
    requests.add(ChaosLoad.tree("lost"));
    decide("child", "r", new Accepted());
    assertThat(evidence.violations())
        .containsExactly("c has 2 reports", "child has 0 reports", "lost has 0 reports");
  }

  @Test
  void anAbortedReportMayRepeatTheCommittedOneButNotDiffer() {
    reportsWritten.add(report("c", "clerk"));
    assertThat(evidence.violations()).isEmpty();

    reportsWritten.add(Report.newBuilder(report("c", "clerk")).setSummary("other").build());
    assertThat(evidence.violations())
        .containsExactly("c has an aborted report unlike its committed one");
  }

  @Test
  void oneTaskTooManyInARun() {
    IntStream.range(0, Evidence.SLOTS_PER_RUN).forEach(n -> decide("t" + n, "r", new Dispatch()));
    decide("t0", "r", report("t0", "clerk"));
    decide("fits", "r", new Dispatch());
    decide("extra", "r", new Dispatch());
    assertThat(evidence.violations()).containsExactly("extra was dispatched beyond a limit");
  }

  @Test
  void oneTaskTooManyInAll() {
    IntStream.rangeClosed(0, Evidence.SLOTS).forEach(n -> decide("t" + n, "r" + n, new Dispatch()));
    assertThat(evidence.violations()).containsExactly("t48 was dispatched beyond a limit");
  }

  @Test
  void twoAttemptsAtOnce() {
    decide("c", "r", new Dispatch());
    decide("c", "r", new Dispatch());
    assertThat(evidence.violations()).containsExactly("c was dispatched while it ran");
  }

  @Test
  void aBudgetOverrun() {
    long calls = requests.getFirst().getBudget().getTokens() / ChaosAgents.TOKENS;
    spent.addAll(Collections.nCopies((int) calls, "r"));
    assertThat(evidence.violations()).containsExactly("r spent more than its budget");
  }

  @Test
  void aPaymentTooManyAndOneTooFew() {
    paid.clear();
    paid.addAll(List.of("other", "other"));
    assertThat(evidence.violations())
        .containsExactly("other paid twice", "c succeeded without paying");
  }

  @Test
  void aRowThatASecondTaskPaysAgain() {
    paid.add("second");
    rowsPaid.add("ledger 1");
    assertThat(evidence.violations()).containsExactly("ledger 1 paid twice");
  }

  @Test
  void aResumeWithoutItsReport() {
    var resumed = new Dispatch();
    resumed.setGeneration(2);
    decide("c", "r", resumed);
    assertThat(evidence.violations()).containsExactly("c in generation 2 has 0 reports");
  }

  @Test
  void lostLedgerWrites() {
    rows.clear();
    written.add("r failed-later");
    assertThat(evidence.violations())
        .containsExactlyInAnyOrder("the ledger lost r c", "the ledger lost r failed-later");
  }

  @ParameterizedTest
  @ValueSource(strings = {"1", "1, 2, 2", "2, 1"})
  void aResultThatIsLostRepeatedOrOutOfOrder(String values) {
    results.clear();
    results.addAll(List.of(values.split(", ")));

    assertThat(evidence.violations())
        .containsExactly("the key k has the records [1, 2] and the results [" + values + "]");
  }

  private void decide(String task, String run, Object body) {
    decisions.add(new Event(0L, 0, 0L, task, run, null, body, null));
  }

  private static Report report(String task, String agent) {
    return Report.newBuilder()
        .setTaskId(task)
        .setRunId("r")
        .setAgent(agent)
        .setStatus(Status.SUCCEEDED)
        .build();
  }
}
