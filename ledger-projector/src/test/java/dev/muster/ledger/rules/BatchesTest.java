package dev.muster.ledger.rules;

import static dev.muster.ledger.rules.LedgerBench.json;
import static dev.muster.ledger.rules.LedgerBench.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.schemas.ledger.BatchItem;
import dev.muster.schemas.ledger.BatchTally;
import dev.muster.schemas.ledger.ItemPage;
import dev.muster.schemas.ledger.ItemState;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.ledger.LoadRows;
import dev.muster.schemas.ledger.RowTry;
import dev.muster.schemas.request.UnknownOutcomes;
import dev.muster.schemas.rows.RowLabels;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.GapKind;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BatchesTest {
  private static final String ROWS = "[{'sku':'a','size':'1'},{'sku':'b','size':'2'}]";

  private final LedgerBench ledger = new LedgerBench();
  private int children;

  @BeforeEach
  void load() {
    ledger.register(
        "{'name':'rows','key':['sku'],'columns':[{'name':'sku'},{'name':'price','required':true}],'other_columns':true}");
    load("first", ROWS, false, false);
  }

  @Test
  void anOutputFillsItsRowAndLeavesItsKeyAlone() {
    settle("first", 1, report(Status.SUCCEEDED, "{'sku':'other','price':5,'note':'n'}"));
    assertThat(ledger.values("rows"))
        .containsExactly("{'sku':'a','size':'1','price':5,'note':'n'}", "{'sku':'b','size':'2'}");
    assertThat(unfinished("first").getItems()).map(BatchItem::getIndex).containsExactly(2L);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{}", "{'price':null}", "{'price':' '}", "'text'"})
  void aSuccessThatLeavesARequiredFieldEmptyIsUnfinished(String output) {
    settle("first", 1, report(Status.SUCCEEDED, output));
    assertThat(unfinished("first").getItems().getFirst().getError()).endsWith("left empty: price");
    assertThat(unfinished("first").getTally().getDone()).isZero();
  }

  @Test
  void aFailedTrysValuesAreKeptUntilTheNextTryReplacesThem() {
    settle("first", 1, report(Status.PARTIAL, "{'price':4,'note':'rough'}"));
    assertThat(ledger.rows("rows").getFirst().getComplete()).isFalse();
    assertThat(ledger.values("rows").getFirst()).contains("rough");
    settle("first", 1, report(Status.SUCCEEDED, "{'price':5}"));
    assertThat(ledger.values("rows").getFirst()).isEqualTo("{'sku':'a','size':'1','price':5}");
    assertThat(unfinished("first").getTally())
        .extracting(BatchTally::getDone, BatchTally::getFailed, BatchTally::getRetryable)
        .containsExactly(1L, 0L, 0L);
  }

  @Test
  void reuseSkipsOnlyRowsFinishedWithTheSameInput() {
    settle("first", 1, report(Status.SUCCEEDED, "{'price':5}"));
    load("reusing", ROWS, true, false);
    assertThat(unfinished("reusing").getItems()).map(BatchItem::getIndex).containsExactly(2L);
    assertThat(unfinished("reusing").getTally().getReused()).isEqualTo(1);

    load("changed", "[{'sku':'a','size':'9'}]", true, false);
    settle("changed", 1, report(Status.SUCCEEDED, "{'price':6}"));
    assertThat(ledger.values("rows").getFirst()).isEqualTo("{'sku':'a','size':'9','price':6}");
  }

  @Test
  void aLaterBatchThatDisagreesLeavesAConflictUnlessItOverwrites() {
    settle("first", 1, report(Status.SUCCEEDED, "{'price':5}"));
    load("second", ROWS, false, false);
    settle("second", 1, report(Status.SUCCEEDED, "{'price':6}"));
    assertThat(unfinished("second").getItems())
        .map(BatchItem::getState)
        .containsExactly(ItemState.CONFLICTED, ItemState.PENDING);
    load("third", ROWS, false, true);
    settle("third", 1, report(Status.SUCCEEDED, "{'price':7}"));
    assertThat(ledger.values("rows").getFirst()).endsWith("'price':7}");
  }

  @Test
  void anAnswerToAnInputThatHasSinceChangedFillsNothing() {
    load("second", "[{'sku':'a','size':'9'}]", false, false);
    settle("first", 1, report(Status.SUCCEEDED, "{'price':5}"));
    assertThat(ledger.values("rows").getFirst()).doesNotContain("price");
  }

  @Test
  void aResumedChildReplacesItsOwnAnswerAndARepeatChangesNothing() {
    Report.Builder child = report(Status.SUCCEEDED, "{'price':5}");
    settle("first", 1, child);
    int changes = ledger.published.size();
    settle("first", 1, child);
    assertThat(ledger.published).hasSize(changes);
    settle("first", 1, child.setGeneration(2).setOutput(json("{'price':6}")));
    assertThat(ledger.values("rows").getFirst()).endsWith("'price':6}");
    assertThat(unfinished("first").getTally().getDone()).isEqualTo(1);
  }

  @Test
  void noRoundRepeatsAnUnknownOutcomeOrABadCredential() {
    settle("first", 1, report(Status.FAILED, "{}").setReason(Reason.OUTCOME_UNKNOWN));
    settle(
        "first",
        2,
        report(Status.FAILED, "{}").setError(new TaskError(ErrorClass.CREDENTIALS, "401")));
    assertThat(unfinished("first").getItems())
        .extracting(BatchItem::getState, BatchItem::getError, BatchItem::getRetryable)
        .containsExactly(
            tuple(ItemState.UNCERTAIN, "outcome unknown", false),
            tuple(ItemState.FAILED, "failed: 401", false));
  }

  @Test
  void aRowThatWasCutOffInAnEffectIsNotTriedAgain() {
    List<Gap> cutOff = List.of(UnknownOutcomes.gapFor("pay"));
    settle("first", 1, report(Status.FAILED, "{}").setReason(Reason.TIMED_OUT).setGaps(cutOff));
    settle("first", 2, report(Status.FAILED, "{}").setReason(Reason.STOPPED).setGaps(cutOff));
    assertThat(unfinished("first").getItems())
        .extracting(BatchItem::getState, BatchItem::getError, BatchItem::getRetryable)
        .containsExactly(
            tuple(ItemState.UNCERTAIN, "timed out, outcome unknown", false),
            tuple(ItemState.UNCERTAIN, "stopped, outcome unknown", false));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anUnfinishedRowKeepsItsTaskInLaterRoundsAndBatches(boolean reuse) {
    Report.Builder lost = report(Status.FAILED, "{}").setReason(Reason.OUTCOME_UNKNOWN);
    Report.Builder blank = report(Status.SUCCEEDED, "{}");
    settle("first", 1, lost);
    settle("first", 2, blank);
    load("second", ROWS, reuse, false);
    load("third", ROWS, reuse, false);

    for (String batch : List.of("first", "third")) {
      assertThat(lastTries(batch))
          .containsExactly(
              new RowTry(lost.getTaskId(), 1, true), new RowTry(blank.getTaskId(), 1, true));
    }
    assertThat(ledger.rows("rows").getFirst().getUncertainTask()).isEqualTo(lost.getTaskId());
  }

  @Test
  void aRowStartsAfreshIfItWasFinishedOrHadNoEffects() {
    settle("first", 1, report(Status.SUCCEEDED, "{'price':5}"));
    settle("first", 2, report(Status.FAILED, "{}").setNoEffects(true));
    load("second", ROWS, false, false);
    load("third", ROWS, false, false);
    assertThat(lastTries("third")).map(RowTry::getResume).containsExactly(false, false);
  }

  @Test
  void aRowStartsAfreshWithOtherInput() {
    settle("first", 1, report(Status.FAILED, "{}").setReason(Reason.OUTCOME_UNKNOWN));
    load("second", "[{'sku':'a','size':'9'}]", true, false);
    load("third", "[{'sku':'a','size':'9'}]", true, false);
    assertThat(lastTries("third")).map(RowTry::getResume).containsExactly(false);
    assertThat(ledger.rows("rows").getFirst().getUncertainTask()).isNull();
  }

  @Test
  void aBatchThatCameSecondLearnsWhatTheFirstMadeOfARow() {
    load("second", ROWS, false, false);
    Report.Builder failed = report(Status.FAILED, "{}");
    settle("first", 1, report(Status.SUCCEEDED, "{'price':5}"));
    settle("first", 2, failed);
    int changes = ledger.published.size();
    for (long index = 1; index <= 2; index++) {
      Report.Builder refused = report(Status.FAILED, "{}").setReason(Reason.REFUSED);
      settle("second", RowLabels.skipped(RowLabels.of("l", 7, index)), refused);
    }

    assertThat(ledger.published).hasSize(changes);
    assertThat(lastTries("second")).containsExactly(new RowTry(failed.getTaskId(), 1, true));
    assertThat(unfinished("second").getTally())
        .extracting(BatchTally::getDone, BatchTally::getRetryable)
        .containsExactly(1L, 1L);
  }

  @Test
  void aTryThatOnlyTheHistoryShowsIsResumedToo() {
    Report.Builder paid = report(Status.FAILED, "{}").setAttempt(1);
    settle("first", 1, paid);
    settle("first", 1, report(Status.FAILED, "{}").setReason(Reason.STOPPED));
    ledger.store.delete(new LedgerKeys("l").lastTry("rows", 1));

    load("second", ROWS, false, false);
    assertThat(lastTries("second")).containsExactly(new RowTry(paid.getTaskId(), 0, true), null);
  }

  @Test
  void onlyTheKindOfAGapMakesAnOutcomeUnknown() {
    String words = UnknownOutcomes.gapFor("pay").getWhy();
    settle("first", 1, report(Status.FAILED, "{}").setGaps(List.of(new Gap("a", words))));
    settle(
        "first",
        2,
        report(Status.FAILED, "{}").setGaps(List.of(new Gap("b", "", GapKind.OUTCOME_UNKNOWN))));
    assertThat(unfinished("first").getItems())
        .map(BatchItem::getState)
        .containsExactly(ItemState.FAILED, ItemState.UNCERTAIN);
  }

  @Test
  void anOversizedOutputFailsOnlyItsRow() {
    settle("first", 1, report(Status.SUCCEEDED, "{'price':'%s'}".formatted("9".repeat(400_000))));
    assertThat(ledger.rows("rows").getFirst().getError()).contains("too large");
  }

  @Test
  void onlyFinishedRowsThatCalledAToolAreSamples() {
    Usage calls = Usage.newBuilder().setToolCalls(3).build();
    settle("first", 1, report(Status.FAILED, "{}").setUsage(calls));
    settle("first", 1, report(Status.SUCCEEDED, "{'price':1}"));
    settle("first", 2, report(Status.SUCCEEDED, "{'price':1}").setUsage(calls));
    assertThat(unfinished("first").getTally().getRecentToolCalls()).containsExactly(3);
  }

  @Test
  void aChildCannotFillTheRowOfABatchThatIsNotItsParent() {
    settle("stranger", 1, report(Status.SUCCEEDED, "{'price':5}"));
    assertThat(unfinished("first").getItems()).hasSize(2);
  }

  private void load(String batch, String rows, boolean reuse, boolean overwrite) {
    assertThat(
            ledger
                .send(task(batch), new LoadRows("rows", 1L, json(rows), reuse, overwrite))
                .getRefusal())
        .isNull();
  }

  private Report.Builder report(Status status, String output) {
    return Report.newBuilder()
        .setTaskId("child-" + ++children)
        .setStatus(status)
        .setOutput(json(output));
  }

  private void settle(String batch, long index, Report.Builder report) {
    settle(batch, RowLabels.of("l", 7, index), report);
  }

  private void settle(String batch, Map<String, String> labels, Report.Builder report) {
    LedgerCommand command =
        RowLabels.settlement(report.setParentId(batch).setLabels(labels).build()).orElseThrow();
    ledger.apply(command.getId(), command.getAuthor(), command.getAction());
  }

  private List<RowTry> lastTries(String batch) {
    return unfinished(batch).getItems().stream().map(BatchItem::getLastTry).toList();
  }

  private ItemPage unfinished(String batch) {
    return ledger.reader.unfinished(batch, 7, 0, 100).orElseThrow();
  }
}
