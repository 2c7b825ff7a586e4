package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ToolResult;
import dev.muster.models.Turn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.FailurePolicy;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.task.Verdict;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class DelegationTest {
  @RegisterExtension final Rig rig = new Rig().delegates("scout");

  private static String tasks(String... goals) {
    return Stream.of(goals)
        .map(goal -> "{'agent':'scout','goal':'" + goal + "'}")
        .collect(joining(",", "'tasks':[", "]"));
  }

  private static Turn delegate(String... goals) {
    return call("delegate", "{" + tasks(goals) + "}");
  }

  private static Turn followUp(String action, String rest) {
    return call(
        "follow_up",
        "{'gap':'g1','action':'" + action + "','closes_when':'the row is found'" + rest + "}");
  }

  private static Report.Builder succeeded(Fact... facts) {
    return Report.newBuilder()
        .setStatus(Status.SUCCEEDED)
        .setSummary("Done")
        .setFacts(List.of(facts));
  }

  private static Report.Builder failed(ErrorClass kind) {
    return Report.newBuilder()
        .setStatus(Status.FAILED)
        .setReason(Reason.ERROR)
        .setSummary("It broke")
        .setError(new TaskError(kind, "It broke"));
  }

  private static Report.Builder partial(String... missing) {
    return Report.newBuilder()
        .setStatus(Status.PARTIAL)
        .setReason(Reason.BUDGET_EXHAUSTED)
        .setGaps(Stream.of(missing).map(what -> new Gap(what, "no budget")).toList());
  }

  private static Fact.Builder fact(String claim, String source) {
    return Fact.newBuilder()
        .setId("f1")
        .setClaim(claim)
        .setEvidence(List.of("x#3"))
        .setSources(List.of(source));
  }

  private List<TaskRequest> children() {
    return rig.run().backend().spawns().stream()
        .flatMap(spawn -> spawn.getChildren().stream())
        .map(Submit::getRequest)
        .toList();
  }

  /** Runs the lead until it parks, and ends its latest children with these reports. */
  private void childrenEnd(Report.Builder... reports) {
    assertThat(rig.run().attempt().getOutcome()).isInstanceOf(Wait.class);
    List<TaskRequest> latest =
        children().subList(children().size() - reports.length, children().size());
    for (int i = 0; i < reports.length; i++) {
      rig.run().backend().deliver(reports[i].setTaskId(latest.get(i).getTaskId()).build());
    }
  }

  @Test
  void aChildGetsItsWholeContractAndTheLeadCitesItsFacts() {
    rig.playing(
        call(
            "delegate",
            "{'tasks':[{'agent':'scout','goal':'Look','input':{'h':1},'budget':{'tokens':900},'output_schema':{'type':'object'},'acceptance':['true'],'stop_when':'found','on_fail':'escalate'}]}"),
        call(
            "report",
            "{'status':'succeeded','summary':'Done','facts':[{'claim':'So it failed','evidence':['f1','c1']}]}"));
    childrenEnd(succeeded(fact("The disk is full", "df").setVerdict(Verdict.VERIFIED).build()));

    Report report = rig.report();

    TaskRequest contract = children().getFirst();
    assertThat(contract)
        .extracting(TaskRequest::getInput, TaskRequest::getStopWhen, TaskRequest::getOnFail)
        .containsExactly("{\"h\":1}", "found", FailurePolicy.ESCALATE);
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(report.getFacts())
        .extracting(Fact::getVerdict)
        .containsExactly(Verdict.VERIFIED, Verdict.UNVERIFIED);
    assertThat(report.getFacts().getLast().getEvidence())
        .containsExactly(contract.getTaskId() + "#f1", contract.getTaskId());
  }

  @Test
  void aContractThatTheRuntimeRefusesIsCorrected() {
    rig.playing(call("delegate", "{'tasks':[{'agent':'scot','goal':'Look'}]}"), say("I gave up."));

    rig.report();

    assertThat(rig.seenLast()).contains("may not delegate");
    assertThat(children()).isEmpty();
  }

  @Test
  void aChildsShortfallIsAGapWhateverTheLeadSays() {
    rig.playing(delegate("Rows"), say("All five rows are done."));
    childrenEnd(partial("row 4", "row 5"));

    Report report = rig.report();

    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getGaps()).extracting(Gap::getWhat).containsExactly("row 4", "row 5");
  }

  @ParameterizedTest
  @ValueSource(strings = {"retry", "resume", "narrow", "replan"})
  void aFollowUpThatSucceedsClosesItsGap(String action) {
    rig.playing(delegate("Look"), followUp(action, "," + tasks("Look closer")), say("Done."));
    childrenEnd(failed(ErrorClass.TRANSIENT));
    childrenEnd(succeeded());

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(children()).hasSize(action.equals("resume") ? 1 : 2);
  }

  @Test
  void aNarrowTaskClosesOnlyItsOwnGapAndTheOtherIsDelivered() {
    rig.playing(
        delegate("Rows"),
        followUp("narrow", "," + tasks("Row 4")),
        call("follow_up", "{'gap':'g2','action':'deliver'}"),
        say("Done."));
    childrenEnd(partial("row 4", "row 5"));
    childrenEnd(succeeded());

    assertThat(rig.report().getGaps()).extracting(Gap::getWhat).containsExactly("row 5");
    assertThat(children().getLast().getStopWhen()).isEqualTo("the row is found");
  }

  @Test
  void aRetryIsRefusedAfterALastingFaultOrAnEffect() {
    rig.settings("halts: {idle_rounds: 3}")
        .playing(
            delegate("One", "Two"),
            followUp("retry", ""),
            call("follow_up", "{'gap':'g2','action':'retry','closes_when':'paid'}"),
            say("Done."));
    childrenEnd(
        failed(ErrorClass.CREDENTIALS),
        failed(ErrorClass.TRANSIENT)
            .setAttempt(1)
            .setUsage(Usage.newBuilder().setPerTool(Map.of("pay", 1L)).build()));

    rig.report();

    assertThat(rig.seenLast()).contains("did not fail in passing", "may have had an effect");
    assertThat(children()).hasSize(2);
  }

  @Test
  void followUpsThatBringNothingNewEndTheSearch() {
    rig.playing(
        delegate("Look"),
        followUp("narrow", "," + tasks("Again")),
        followUp("narrow", "," + tasks("Once more")),
        say("Still unknown."));
    for (int i = 0; i < 3; i++) {
      childrenEnd(failed(ErrorClass.SEMANTIC));
    }

    Report report = rig.report();

    assertThat(report.getReason()).isEqualTo(Reason.NO_PROGRESS);
    assertThat(report.getGaps().getFirst().getWhy()).contains("then c2", "then c3");
  }

  @Test
  void aLeadThatReportsEarlyIsShownItsChildrensReportsFirst() {
    rig.playing(
        call("delegate", "{" + tasks("Look") + ",'wait':false}"), say("Too early."), say("Now."));
    childrenEnd(succeeded(fact("The disk is full", "df").build()));

    assertThat(rig.report().getSummary()).isEqualTo("Now.");
    assertThat(rig.seenLast()).contains("The disk is full");
  }

  @Test
  void sixLiveChildrenSurviveACompactionAndNoneStartsTwice() {
    String[] goals =
        IntStream.rangeClosed(1, 6).mapToObj(n -> "Search host " + n).toArray(String[]::new);
    rig.tool(
            Rig.spec("dump"),
            arguments -> ToolResult.of("Dumped", TextNode.valueOf("and more ".repeat(1200))))
        .playing(
            call("delegate", "{" + tasks(goals) + ",'wait':false}"),
            call("dump", "{}"),
            Turn.Fault.OVERFLOW,
            delegate("search host 4"),
            call("await_children", "{}"),
            say("Done."));
    childrenEnd(Stream.generate(DelegationTest::succeeded).limit(6).toArray(Report.Builder[]::new));

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(rig.seen(4))
        .contains("put away", "Still running: c1", "Still running: c6")
        .contains(goals);
    assertThat(rig.seen(5)).contains("work of c4 already");
    assertThat(children()).hasSize(6);
  }

  @Test
  void oneSourceCountsOnceHoweverManyChildrenCiteIt() {
    rig.playing(delegate("A", "B", "C"), say("Done."));
    childrenEnd(
        succeeded(fact("Sales fell", "page").build()),
        succeeded(fact("sales  fell", "page").build()),
        succeeded(fact("Sales fell", "book").build()));

    assertThat(rig.report().getFacts())
        .singleElement()
        .satisfies(
            fact -> {
              assertThat(fact.getSources()).containsExactly("page", "book");
              assertThat(fact.getEvidence()).hasSize(3);
            });
  }

  @Test
  void opposedClaimsAreBothKeptAndFlaggedWithTheirDefinitions() {
    Fact up =
        fact("Sales rose", "a")
            .setScope(Map.of("subject", "sales", "value", "up", "window", "week"))
            .build();
    Fact down =
        fact("Sales fell", "b")
            .setScope(Map.of("subject", "sales", "value", "down", "window", "day"))
            .build();
    rig.playing(delegate("A", "B", "C"), say("They rose, two to one."));
    childrenEnd(succeeded(up), succeeded(Fact.newBuilder(up).build()), succeeded(down));

    Report report = rig.report();

    assertThat(report.getFacts())
        .extracting(Fact::getOpposes)
        .containsExactly(List.of("f2"), List.of("f1"));
    assertThat(report.getUnknowns())
        .singleElement()
        .asString()
        .contains("window=week", "window=day");
  }
}
