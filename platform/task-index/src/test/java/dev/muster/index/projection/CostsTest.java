package dev.muster.index.projection;

import static dev.muster.index.projection.History.request;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.index.store.CostTotals;
import dev.muster.index.store.TimeSpan;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.TaskForgotten;
import dev.muster.schemas.index.CostGroup;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CostsTest {
  private static final long DAY_MS = Duration.ofDays(1).toMillis();

  private IndexedHistory history;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    history = new IndexedHistory(folder);
  }

  @AfterEach
  void close() throws IOException {
    history.close();
  }

  @Test
  void aChildsCallCountsUnderTheChildWithItsRootsUserTriggerAndLabels() {
    var labels = Map.of("muster.trigger", "tickets", "team", "ops");
    history.submit(request("root", "lead").setUser("ann").setLabels(labels));
    history.start("root", 0);
    history.call("root", 1, "big", 0, 100);
    history.spawn("root", request("child", "helper").setUser("other"));
    history.call("child", 1, "small", 0, 30);
    history.report(
        "root", Report.newBuilder().setStatus(Status.SUCCEEDED).setUsage(History.used(130)));

    assertThat(history.costs("agent")).containsExactly("lead 1 100", "helper 1 30");
    assertThat(history.costs("model")).containsExactly("big 1 100", "small 1 30");
    assertThat(history.costs("user")).containsExactly("ann 2 130");
    assertThat(history.costs("trigger")).containsExactly("tickets 2 130");
    assertThat(history.costs("label.team")).containsExactly("ops 2 130");
    assertThat(history.costs("label.none")).containsExactly(" 2 130");
  }

  @Test
  void aResumedTaskAddsOnlyItsNewCallsOnTheDayThatTheyAreMade() {
    begin("t");
    history.call("t", 1, "m", 0, 100);
    history.endAttempt("t", 100);
    history.fail("t", "no");
    history.nowMs += DAY_MS;
    history.start("t", 100);
    history.call("t", 2, "m", 100, 7);
    history.write("t", 107, new Ended(null, ""));
    history.endAttempt("t", 107);

    assertThat(history.costs("day")).containsExactly("2026-03-01 1 100", "2026-03-02 1 7");
    assertThat(history.costs("agent")).containsExactly("a 1 107");
    assertThat(history.costs("agent", new TimeSpan(history.nowMs, Long.MAX_VALUE)))
        .containsExactly("a 1 7");
    assertThat(history.costs("agent", new TimeSpan(0, history.nowMs))).containsExactly("a 1 100");
    CostGroup whole =
        history
            .search(search -> search.costs(new CostTotals("agent", TimeSpan.ALWAYS, true)))
            .getFirst();
    assertThat(whole.getDays()).extracting(CostGroup::getCostMicros).containsExactly(300L, 21L);
  }

  @Test
  void aCallThatEndsAfterMidnightCountsOnTheDayThatItBegan() {
    begin("t");
    history.plan("t", 1, "m", 1_000);
    history.nowMs += DAY_MS;
    history.commit("t", 1, 40, 40);

    assertThat(history.costs("day")).containsExactly("2026-03-01 1 40");
  }

  @Test
  void aFallbackIsChargedAndTheModelThatWasDownIsNot() {
    begin("t");
    history.plan("t", 1, "first", 1_000);
    history.write("t", 0, new Abandoned(1, "down"));
    history.call("t", 1, "backup", 0, 50);

    assertThat(history.costs("model")).containsExactly("backup 1 50");
  }

  @Test
  void overlappingCallsCountUnderTheirOwnModels() {
    begin("t");
    // An entry's total may hold the worst case of a call whose plan is written after it.
    history.plan("t", 7, "big", 2_000);
    history.plan("t", 3, "small", 2_000);
    history.commit("t", 7, 100, 1_100);
    assertThat(history.costs("model")).containsExactly("small 1 1000", "big 1 100");

    history.commit("t", 3, 30, 1_130);
    history.plan("t", 8, "big", 1_130);
    history.commit("t", 8, 5, 135);

    assertThat(history.costs("model")).containsExactly("big 1 105", "small 1 30");
  }

  @ParameterizedTest
  @ValueSource(longs = {0, 1_000})
  void aTryThatIsAbandonedBesideAnotherCallKeepsItsOwnPrice(long price) {
    begin("t");
    history.plan("t", 1, "big", 2_000);
    history.plan("t", 2, "small", 2_000);
    history.write("t", 1_000 + price, new Abandoned(1, "no answer"));
    history.plan("t", 1, "big", 2_000 + price);
    history.commit("t", 1, 100, 1_100 + price);
    history.commit("t", 2, 30, 130 + price);

    assertThat(history.costs("model")).containsExactly("big 1 " + (100 + price), "small 1 30");
  }

  @Test
  void aStepThatIsTriedAgainLeavesItsLostTryCharged() {
    begin("t");
    history.plan("t", 1, "big", 1_000);
    history.plan("t", 2, "small", 2_000);
    history.commit("t", 2, 30, 1_030);
    history.start("t", 0);
    history.write("t", 1_030, new Abandoned(1, "waits for its lane"));
    history.call("t", 1, "big", 1_030, 100);

    assertThat(history.costs("model")).containsExactly("big 1 1100", "small 1 30");
  }

  @Test
  void aLostCallStaysChargedAtItsWorstCaseWhateverItsWorkerWritesLater() {
    begin("t");
    AttemptRef lost = history.ref("t");
    history.plan("t", 1, "first", 1_000);
    assertThat(history.costs("model")).containsExactly("first 1 1000");

    history.start("t", 0);
    history.call("t", 1, "backup", 1_000, 50);
    history.journal(
        new JournalEntry(lost, 99, Instant.EPOCH, History.used(5), new Ended(null, "")));

    assertThat(history.costs("model")).containsExactly("first 1 1000", "backup 1 50");
  }

  @Test
  void anEarlierReleasesCallIsUnderTheModelThatItsInputNames() {
    begin("t");
    history.plan("t", 1, null, 1_000);
    history.commit("t", 1, 9, 9);

    assertThat(history.costs("model")).containsExactly("asked 1 9");
  }

  @Test
  void attemptsWhoseJournalIsGoneAreChargedByWhatTheyReported() {
    history.submit(request("t", "a"));
    history.dispatchOnly("t", 0);
    history.endAttempt("t", 60);
    history.dispatchOnly("t", 60);
    history.endAttempt("t", 70);
    history.start("t", 70);
    history.call("t", 3, "m", 70, 5);
    history.endAttempt("t", 75);

    assertThat(history.costs("model")).containsExactly(" 1 70", "m 1 5");
  }

  @Test
  void forgottenTasksKeepTheirSumsAndCountsButNoUserOrLabel() {
    for (int task = 0; task < 6; task++) {
      String id = "t" + task;
      history.submit(request(id, "a").setUser("ann").setLabels(Map.of("team", "ops")));
      history.start(id, 0);
      history.call(id, 1, "m", 0, 10);
      history.nowMs += task == 2 ? DAY_MS : 1;
      history.call(id, 2, task == 0 ? "other" : "m", 10, 1);
    }
    var before = List.of(history.costs("agent"), history.costs("model"), history.costs("day"));

    for (int task = 0; task < 6; task++) {
      String id = "t" + task;
      history.emit(id, new TaskForgotten(history.ref(id).getIncarnation(), false));
      history.write(id, 11, new Ended(null, "from a lost worker"));
    }

    assertThat(before.getLast()).containsExactly("2026-03-01 3 32", "2026-03-02 4 34");
    assertThat(List.of(history.costs("agent"), history.costs("model"), history.costs("day")))
        .isEqualTo(before);
    assertThat(history.costs("user")).containsExactly(" 6 66");
    assertThat(history.costs("label.team")).containsExactly(" 6 66");
  }

  @Test
  void aTaskOfThousandsOfCallsKeepsASmallEntryAndTrueSums() {
    begin("t");
    for (int step = 1; step <= 3_000; step++) {
      history.call("t", step, "m", step - 1, 1);
      history.nowMs += Duration.ofMinutes(10).toMillis();
    }

    assertThat(history.store.changes().values())
        .singleElement()
        .satisfies(entry -> assertThat(entry.getAccount().getCharges()).hasSizeLessThan(300));
    assertThat(history.costs("agent")).containsExactly("a 1 3000");
    assertThat(history.costs("day")).contains("2026-03-01 1 84", "2026-03-02 1 144");
  }

  private void begin(String id) {
    history.submit(request(id, "a"));
    history.start(id, 0);
  }
}
