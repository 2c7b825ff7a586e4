package dev.muster.index.wiring;

import static dev.muster.index.projection.History.request;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.index.projection.IndexedHistory;
import dev.muster.index.store.TaskFilter;
import dev.muster.schemas.admission.Moved;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.RunForgotten;
import dev.muster.schemas.admission.TaskForgotten;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.index.FailureGroup;
import dev.muster.schemas.index.FailureGroups;
import dev.muster.schemas.index.IndexedTask;
import dev.muster.schemas.index.TaskMatches;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SearchTest {
  private IndexedHistory history;

  @BeforeEach
  void open(@TempDir Path folder) throws IOException {
    history = new IndexedHistory(folder);
  }

  @AfterEach
  void close() throws IOException {
    history.close();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          agent=helper                    | child
          agent=helper&agent=lead         | child root
          agent=Helper                    |
          status=failed                   | bad
          status=FAILED,SUCCEEDED         | good bad
          reason=error                    | bad
          state=live                      | child root
          state=queued                    | child
          state=waiting                   | root
          state=ended&user=ann            | good
          user=ann                        | good child root
          run=root                        | child root
          key=k 1                         | good
          label=team=a=b                  | good bad
          label=team=a=b&label=tier=1     | bad
          label=team=a                    |
          since=2026-03-01T10:01:00Z      | good
          until=2026-03-01T12:01:00+02:00 | bad child root
          text=CAFE refund                | good
          text=disk                       | bad child
          text=disk OR refund             |
          text=goal:disk                  |
          text=dis*                       |
          text=-"disk" (full              | bad
          """)
  void eachFilterFindsItsTasks(String query, String expected) {
    history.submit(request("root", "lead").setUser("ann"));
    history.start("root", 0);
    history.spawn("root", request("child", "helper").setGoal("Check the disk."));
    history.emit("root", new Moved(Phase.WAITING, ""));
    history.submit(request("bad", "a").setLabels(Map.of("team", "a=b", "tier", "1")));
    history.fail("bad", "The disk is full");
    var good = request("good", "a").setGoal("Ask the café.").setUser("ann").setKey("k 1");
    history.submit(good.setLabels(Map.of("team", "a=b")));
    history.nowMs += 60_000;
    history.succeed("good", "Refund sent.");

    assertThat(String.join(" ", history.ids(filter(query))))
        .isEqualTo(expected == null ? "" : expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          agent=                                                 | agent is empty
          status=FAILD                                           | FAILED
          status=FAILED,                                         | status
          state=HELD                                             | state
          label=team                                             | NAME=VALUE
          text=*                                                 | no word
          since=yesterday                                        | must be a time
          since=+999999999-01-01T00:00:00Z                       | must be a time
          since=2026-02-01T00:00:00Z&until=2026-01-01T00:00:00Z  | later than
          """)
  void aBadFilterIsRefusedAndNeverDropped(String query, String message) {
    assertThatThrownBy(() -> filter(query))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "IOException",
    "java.io.ioexception",
    "orders",
    "user id",
    "4107",
    "सेवा",
    "订单",
    "🔥"
  })
  void punctuationJoinsNoWords(String words) {
    history.submit(request("other", "a"));
    history.submit(request("t", "a"));
    history.fail("t", "java.io.IOException: no user_id in orders.csv:4107,12 सेवा 订单 🔥");

    assertThat(history.ids(new TaskFilter().text(words))).containsExactly("t");
  }

  @Test
  void longGoalsFillTheStoreLongBeforeTheirNumberWould() throws IOException {
    var request = request("t", "a").setGoal("x".repeat(16_000));
    int tasks = 0;
    while (!history.store.isFull()) {
      history.submit(request.setTaskId("t" + tasks++));
    }
    history.store.commit(Map.of());

    assertThat(tasks).isEqualTo(2_000);
    assertThat(history.store.isFull()).isFalse();
  }

  @Test
  void aValueTooLongForLuceneIsFoundAndTooManyWordsAreRefused() {
    String large = "é".repeat(50_000);
    history.submit(request("t", "a").setGoal(large).setLabels(Map.of("note", large)));

    assertThat(history.ids(filter("label=note=" + large))).containsExactly("t");
    assertThatThrownBy(() -> filter("text=" + "a ".repeat(2_000)))
        .hasMessageContaining("at most 200");
  }

  @Test
  void pagesMissAndRepeatNothingWhileTasksArriveAndChange() {
    for (int task = 0; task < 10; task++) {
      history.submit(request("t" + task, "a"));
    }
    List<String> seen = new ArrayList<>();
    String next = null;
    do {
      Long after = next == null ? null : Long.valueOf(next);
      TaskMatches page = history.search(search -> search.tasks(new TaskFilter(), after, 2));
      page.getTasks().forEach(task -> seen.add(task.getTaskId()));
      assertThat(page.getTotal()).isEqualTo(9 + seen.size() / 2);
      history.submit(request("new" + seen.size(), "a"));
      history.fail("t" + seen.size() / 2, "no");
      history.fail(seen.getLast(), "no");
      next = page.getNext();
    } while (next != null);

    assertThat(String.join("", seen)).isEqualTo("t9t8t7t6t5t4t3t2t1t0");
  }

  @Test
  void aResumedTaskIsNoFailureAndHasItsNextGeneration() {
    history.submit(request("t", "a"));
    history.fail("t", "no");
    history.emit("t", new Moved(Phase.ENDED, "not resumed"));
    assertThat(history.ids(filter("status=FAILED"))).containsExactly("t");

    history.emit("t", new Moved(Phase.QUEUED, "it was resumed"));

    assertThat(failures("agent=a", 9).getGroups()).isEmpty();
    assertThat(history.search(search -> search.tasks(filter("state=queued"), null, 9)).getTasks())
        .extracting(IndexedTask::getGeneration, IndexedTask::getStatus)
        .containsExactly(tuple(2, null));
  }

  @Test
  void failuresAreGroupedTheLargestFirstWhateverProgressTheyHadMade() {
    for (String id : List.of("ant", "bee", "cat")) {
      history.submit(request(id, "a"));
      history.report(
          id,
          Report.newBuilder()
              .setStatus(Status.PARTIAL)
              .setReason(Reason.TIMED_OUT)
              .setSynthesized(true)
              .setSummary("It took too long; last progress: an " + id + "hill")
              .setGaps(
                  List.of(new Gap("a", id + "s are missing"), new Gap("b", "It took too long."))));
    }
    history.submit(request("other", "b"));
    history.fail("other", "no row 7");

    assertThat(failures("state=ended", 9).getGroups())
        .extracting(FailureGroup::getTasks, FailureGroup::getPattern)
        .containsExactly(tuple(3L, "It took too long."), tuple(1L, "no row *"));
    FailureGroups largest = failures("state=ended", 1);
    assertThat(List.of(largest.getCauses(), largest.getTasks())).containsExactly(2L, 4L);
    assertThat(history.ids(filter("cause=" + largest.getGroups().getFirst().getCause())))
        .containsExactly("cat", "bee", "ant");
  }

  @Test
  void whatTheSchedulerForgetsIsGoneAndAnIdUsedAgainIsANewTask() {
    history.submit(request("alone", "a"));
    history.submit(request("reused", "a"));
    history.submit(request("saved", "a").setRunId("old"));
    assertThat(history.ids(new TaskFilter())).hasSize(3);
    history.submit(request("unsaved", "a").setRunId("old"));

    history.emit("alone", new TaskForgotten(history.ref("alone").getIncarnation(), false));
    history.emit("saved", new RunForgotten());
    history.submit(request("reused", "b"));

    assertThat(history.ids(new TaskFilter())).containsExactly("reused");
    assertThat(history.ids(filter("agent=b"))).containsExactly("reused");
  }

  private FailureGroups failures(String query, int limit) {
    return history.search(search -> search.failures(filter(query), limit));
  }

  private static TaskFilter filter(String query) {
    return FilterParameters.filter(
        name ->
            Stream.of(query.split("&"))
                .filter(pair -> pair.startsWith(name + "="))
                .map(pair -> pair.substring(name.length() + 1))
                .toList());
  }
}
