package dev.muster.scheduler.admission;

import static dev.muster.scheduler.admission.Driver.forResults;
import static dev.muster.scheduler.admission.Driver.request;
import static dev.muster.scheduler.admission.Driver.slots;
import static dev.muster.scheduler.admission.Driver.success;
import static dev.muster.scheduler.admission.Driver.tokens;
import static dev.muster.scheduler.admission.Driver.used;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.kit.store.Key;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Nudge;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.ResumeChild;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ChildrenTest {
  @Test
  void threeLevelsFinishOnOneSlotAndUsageAddsUp() {
    Driver driver = Driver.with(slots(1));
    nest(driver);
    for (String id : List.of("grandchild", "child", "root")) {
      assertThat(driver.running()).containsExactly(id);
      driver.ask(driver.ending(id, success()).setUsage(used(10)).build());
    }
    assertThat(driver.report("root").getUsage().getTokens()).isEqualTo(30);
    assertThat(driver.queries.results("root", 0, 10).orElseThrow().items().getFirst().getReport())
        .isEqualTo(driver.report("child"));
  }

  @Test
  void aPageOfLargeResultsEndsEarlyAndSaysWhereTheNextBegins() {
    Driver driver = Driver.with(slots(8));
    driver.submit("root");
    for (int i = 0; i < 7; i++) {
      driver.spawn("root", request("child-" + i));
      Report large = success();
      large.setOutput('"' + "x".repeat(Queries.RESULT_PAGE_BYTES / 5) + '"');
      driver.end("child-" + i, large);
    }

    var first = driver.queries.results("root", 0, 1_000).orElseThrow();
    var rest = driver.queries.results("root", Long.parseLong(first.next()), 1_000).orElseThrow();

    assertThat(first.items()).hasSize(5);
    assertThat(rest.items()).extracting("taskId").containsExactly("child-5", "child-6");
    assertThat(rest.next()).isNull();
  }

  @Test
  void aChildInheritsRunContextLedgerUserAndDeadline() {
    Driver driver = Driver.with(slots(2));
    driver.submit(request("root").setContext("{\"window\":1}").setUser("u").setDeadline("1h"));
    driver.spawn(
        "root", request("child").setRunId("other").setContext("{}").setUser("v").setDeadline("2h"));

    TaskRequest child = driver.dispatch("child").getRequest();
    assertThat(List.of(child.getRunId(), child.getContext(), child.getLedger(), child.getUser()))
        .containsExactly("root", "{\"window\":1}", "root", "u");
    assertThat(driver.dispatch("child").getDeadlineMs())
        .isEqualTo(driver.dispatch("root").getDeadlineMs());
  }

  @Test
  void aStopReachesEveryDescendantAndTheRootReportsLast() {
    Driver driver = Driver.with(slots(1));
    nest(driver);
    driver.ask(new Stop("root", null));
    driver.spawn("grandchild", request("late"));
    driver.confirmKill("grandchild");

    assertThat(driver.all(Report.class))
        .extracting(Report::getTaskId)
        .containsExactly("late", "grandchild", "child", "root");
    assertThat(driver.all(Report.class)).extracting(Report::getReason).containsOnly(Reason.STOPPED);
  }

  @Test
  void aResumeBringsBackWhatTheStopTookDown() {
    Driver driver = Driver.with(slots(3));
    nest(driver);
    driver.ask(new Stop(null, "root"));
    driver.confirmKill("grandchild");
    driver.ask(new Resume(null, "root", null));

    assertThat(driver.running()).containsExactlyInAnyOrder("root", "child", "grandchild");
    assertThat(driver.dispatch("root").getArrivals()).isEqualTo(new Arrivals(0L, 1L, 0L, null));
  }

  @Test
  void aParentThatReportsCancelsItsLiveChildren() {
    Driver driver = Driver.with(slots(1));
    driver.submit("root");
    driver.spawn("root", request("child"));
    driver.finish("root");
    assertThat(driver.report("child").getReason()).isEqualTo(Reason.STOPPED);
    assertThat(driver.report("root").getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void aRefusedChildStillGivesItsParentAResult() {
    Driver driver = Driver.with(slots(9).setDepth(1).setDescendants(2).setQueue(5));
    driver.submit("root");
    driver.spawn("root", request("1"));
    driver.spawn("1", request("deep"));
    driver.spawn("root", request("2"), request("many"));
    driver.ask(
        driver
            .spawning("root", request("row1"), request("row2"), request("full"))
            .setRows(true)
            .build());

    assertThat(driver.report("deep").getSummary()).contains("limits.depth");
    assertThat(driver.report("many").getSummary()).contains("limits.descendants");
    assertThat(driver.report("full").getSummary()).contains("limits.queue");
    assertThat(driver.queries.results("root", 0, 10).orElseThrow().items())
        .extracting(ChildResult::getTaskId)
        .containsExactly("many", "full");
  }

  @Test
  void sharesAreReservedInTurnAndTheUnusedPartComesBack() {
    Driver driver = Driver.with(slots(9));
    driver.submit(request("root").setBudget(tokens(100)));
    driver.ask(
        driver
            .spawning(
                "root",
                request("1").setBudget(tokens(60)),
                request("2").setBudget(tokens(60)),
                request("3").setBudget(tokens(60)),
                request("unbounded"))
            .setUsage(used(10))
            .build());
    assertThat(driver.report("unbounded").getReason()).isEqualTo(Reason.REFUSED);
    assertThat(driver.why("2").getBlocker()).isEqualTo(Blocker.PARENT_BUDGET);
    assertThat(driver.why("2").getHolders()).containsExactly("1");

    driver.ask(driver.ending("1", success()).setUsage(used(30)).build());
    driver.ask(driver.ending("2", success()).setUsage(used(1)).build());
    assertThat(driver.report("3").getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
  }

  @Test
  void aChildLostForGoodKeepsItsWholeShare() {
    Driver driver = Driver.with(slots(1).setAttempts(1));
    driver.submit(request("root").setBudget(tokens(100)));
    driver.spawn("root", request("child").setBudget(tokens(60)));
    driver.end("root", forResults(1));
    driver.lose(Driver.WORKER);
    assertThat(
            driver
                .queries
                .results("root", 0, 1)
                .orElseThrow()
                .items()
                .getFirst()
                .getCharged()
                .getTokens())
        .isEqualTo(60);
  }

  @Test
  void aParentsConcurrencyHoldsAndARepeatedSpawnAddsNothing() {
    Driver driver = Driver.with(slots(9));
    driver.submit("root");
    Spawn spawn =
        driver.spawning("root", request("1"), request("2"), request("3")).setConcurrency(2).build();
    driver.ask(spawn);
    driver.ask(spawn);
    assertThat(driver.why("3").getBlocker()).isEqualTo(Blocker.PARENT_CONCURRENCY);
    driver.finish("1");
    assertThat(driver.startOrder()).containsExactly("root", "1", "2", "3");
  }

  @Test
  void aFailureCanWakeAParentEarlyAndTheParentCanResumeThatChild() {
    Driver driver = Driver.with(slots(9));
    driver.submit("root");
    driver.spawn("root", request("1"), request("2"));
    driver.end("root", Wait.newBuilder().setResults(2L).setFailureAfter(0L).build());
    driver.end("1", new Failure(Reason.ERROR, "broke", null, 0L));

    Spawn again =
        driver
            .spawning("root")
            .setResume(List.of(new ResumeChild("1", 1, null, "try the backup")))
            .build();
    driver.ask(again);
    driver.ask(again);
    assertThat(driver.dispatch("1").getGeneration()).isEqualTo(2);
    assertThat(driver.dispatch("1").getArrivals().getMessages()).isEqualTo(1);
  }

  @Test
  void aTighterToolLimitReachesRunningAndLaterChildren() {
    Driver driver = Driver.with(slots(2));
    driver.submit("root");
    driver.spawn("root", request("1"), request("2"));
    driver.ask(driver.spawning("root").setToolCallLimit(4L).build());
    driver.finish("1");
    assertThat(driver.all(Nudge.class).getFirst().getArrivals().getToolCallLimit()).isEqualTo(4);
    assertThat(driver.dispatch("2").getArrivals().getToolCallLimit()).isEqualTo(4);
  }

  @Test
  void noStoredValueGrowsWithARun() {
    Driver driver = Driver.with(slots(2));
    driver.submit("root");
    for (int page = 0; page < 10; page++) {
      TaskRequest.Builder[] rows =
          IntStream.range(page * 200, page * 200 + 200)
              .mapToObj(i -> request("row" + i))
              .toArray(TaskRequest.Builder[]::new);
      driver.ask(driver.spawning("root", rows).setRows(true).setConcurrency(4).build());
    }
    driver.finish("root");
    driver.confirmKill("row0");
    driver.tick();

    assertThat(driver.all(Report.class)).hasSize(2_001);
    List<Integer> sizes = new ArrayList<>();
    driver.store.scan(Key.of('0'), Key.of('~'), (key, value) -> sizes.add(value.length));
    assertThat(Collections.max(sizes)).isLessThan(1_000);
  }

  private static void nest(Driver driver) {
    driver.submit("root");
    driver.spawn("root", request("child"));
    driver.end("root", forResults(1));
    driver.spawn("child", request("grandchild"));
    driver.end("child", forResults(1));
  }
}
