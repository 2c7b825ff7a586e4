package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.models.Turn.Fault;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.Usage;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** What the kernel makes of everything that a model and its server can do, for each provider. */
@ParameterizedClass
@EnumSource(Provider.class)
class ProviderTest {
  @RegisterExtension final Rig rig = new Rig();
  private final Provider provider;

  ProviderTest(Provider provider) {
    this.provider = provider;
  }

  private Rig playing(Turn... turns) {
    return rig.playing(provider, turns).withLook();
  }

  @Test
  void aDirectAnswerCostsOneCall() {
    Report report = playing(say("Disk b is full.")).report();

    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(report.getOutput()).isEqualTo("\"Disk b is full.\"");
    assertThat(rig.server().requests()).hasSize(1);
  }

  @Test
  void aToolRoundCostsTwoCallsChargedAsTheServerCountedThem() {
    Report report =
        playing(call("look", "{'q':'a'}").and("look", "{'q':'b'}"), say("Done."))
            .model("price", "{'input_per_mtok':2,'output_per_mtok':10}")
            .report();

    Usage usage = report.getUsage();
    assertThat(rig.server().requests()).hasSize(2);
    assertThat(rig.seenLast()).contains("found a", "found b");
    assertThat(usage.getTokens()).isEqualTo(rig.server().tokens());
    assertThat(usage.getCostMicros())
        .isEqualTo(2 * usage.getInputTokens() + 10 * usage.getOutputTokens());
  }

  @Test
  void aCallWithoutUsageStaysChargedAtItsWorstCase() {
    Usage usage = playing(say("Done.").withoutUsage()).report().getUsage();

    assertThat(usage.getTokens()).isGreaterThan(4096).isGreaterThan(rig.server().tokens());
  }

  @Test
  void invalidArgumentsGetOneCorrection() {
    Report report =
        playing(call("look", "{'q':"), call("look", "{'q':'a'}"), say("Done.")).report();

    assertThat(rig.seen(2)).contains("not valid JSON");
    assertThat(rig.made()).hasSize(1);
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(report.getUsage().getRetries()).isEqualTo(1);
  }

  @Test
  void noCallOfATruncatedReplyRuns() {
    playing(call("look", "{'q':'a'}").and("look", "{'q':'b").cut(), say("Done.")).report();

    assertThat(rig.made()).isEmpty();
    assertThat(rig.seenLast()).contains("cut off");
  }

  @Test
  void aTruncatedAnswerIsNoSuccess() {
    Report report = playing(say("The disk is").cut()).report();

    assertThat(report.getStatus()).isEqualTo(Status.FAILED);
    assertThat(report.getReason()).isEqualTo(Reason.NO_PROGRESS);
  }

  @Test
  void anUnknownToolIsAnsweredWithTheNearestName() {
    playing(call("lok", "{}"), say("Done.")).report();

    assertThat(rig.seenLast()).containsPattern("lok.*look");
  }

  @Test
  void theThirdEqualCallHaltsHoweverItIsDressed() {
    Report report =
        playing(
                call("look", "{'q':'a'}"),
                call("look", "{'q':' a ','why':'again'}"),
                call("look", "{'x':null,'q':'a'}"))
            .report();

    assertThat(report.getReason()).isEqualTo(Reason.LOOP_DETECTED);
    assertThat(report.getStatus()).isEqualTo(Status.FAILED);
    assertThat(rig.made()).hasSize(2);
    assertThat(report.getGaps())
        .singleElement()
        .extracting(Gap::getWhy)
        .asString()
        .contains("t#3, t#5");
  }

  @Test
  void twoRoundsWithNothingNewHalt() {
    Report report =
        playing(call("look", "{'q':1}"), call("look", "{'q':2}"), say("Never asked for.")).report();

    assertThat(report.getReason()).isEqualTo(Reason.NO_PROGRESS);
    assertThat(rig.server().requests()).hasSize(2);
  }

  @Test
  void aSpentBudgetLeavesAWrapUpCallThatMayOnlyReport() {
    rig.allowance().setSteps(3L);
    Report report =
        playing(
                call("look", "{'q':'a'}"),
                call("look", "{'q':'b'}"),
                call("look", "{'q':'c'}")
                    .and(
                        "report",
                        "{'status':'succeeded','summary':'All fine','facts':[{'claim':'a is there','evidence':['#3']}]}"))
            .report();

    assertThat(rig.made()).hasSize(2);
    assertThat(rig.seenLast()).contains("You must stop now");
    assertThat(report.getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getFacts())
        .singleElement()
        .extracting(Fact::getEvidence)
        .isEqualTo(List.of("t#3"));
  }

  @Test
  void citingAResultThatNeverHappenedFailsVerificationTwiceAndHalts() {
    Report report =
        playing(
                call(
                    "report",
                    "{'status':'succeeded','summary':'Fine','facts':[{'claim':'All is well','evidence':['#9']}]}"))
            .report();

    assertThat(report.getStatus()).isEqualTo(Status.FAILED);
    assertThat(report.getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
    assertThat(report.getFacts()).isEmpty();
    assertThat(report.getNext()).contains("A person");
    assertThat(rig.server().requests()).hasSize(2);
  }

  @Test
  void anApprovalThatNobodyAnswersHaltsWithoutTheAction() {
    playing(call("pay", "{}").and("look", "{'q':'a'}"), say("Paid."))
        .tool(
            Rig.spec("pay").effect(Effect.EXTERNAL), arguments -> ToolResult.of("Paid", arguments));
    rig.run().backend().answer("step-3", CallState.EXPIRED, null);

    Report report = rig.report();

    assertThat(rig.made()).isEmpty();
    assertThat(report.getReason()).isEqualTo(Reason.APPROVAL_EXPIRED);
    assertThat(report.getStatus()).isEqualTo(Status.FAILED);
    assertThat(report.getNext()).contains("A person");
  }

  @Test
  void aRateLimitIsWaitedOutAndNotCharged() {
    assertThat(playing(Fault.RATE_LIMIT, say("Done.")).parked().getModels()).hasSize(1);
    Outage outage = rig.run().backend().models().outages().getFirst();
    assertThat(outage.getNextProbeMs() - outage.getSinceMs()).isEqualTo(1_000);

    Report report = rig.report();
    assertThat(report.getUsage().getTokens()).isEqualTo(rig.server().tokens());
    assertThat(report.getUsage().getRetries()).isZero();
  }

  @Test
  void aLostReplyIsTriedAgainAndStaysCharged() {
    Usage usage = playing(Fault.DROP, say("Done.")).report().getUsage();

    assertThat(usage.getTokens()).isGreaterThan(rig.server().tokens() + 4096);
  }

  @ParameterizedTest
  @CsvSource({"QUOTA,QUOTA", "BAD_KEY,CREDENTIALS", "STALL,STALLED"})
  void aFaultThatWillNotPassIsNotTriedAgain(Fault fault, ErrorClass expected) {
    TaskError error =
        playing(fault)
            .model("timeout", fault == Fault.STALL ? "'1s'" : "'1m'")
            .failure()
            .getError();

    assertThat(error).extracting(TaskError::getKind).isEqualTo(expected);
    assertThat(rig.recording().entries())
        .filteredOn(entry -> entry.getBody() instanceof Planned)
        .hasSize(1);
    assertThat(rig.recording().entries().toString()).doesNotContain(ScriptedServer.KEY);
  }

  @Test
  void anOverflowStartsASmallerSegmentWithValidPairs() {
    rig.tool(
        Rig.spec("dump"),
        arguments ->
            ToolResult.of("Dumped", TextNode.valueOf("the first line " + "and more ".repeat(900))));
    Report report =
        playing(call("dump", "{}"), Fault.OVERFLOW, call("look", "{'q':'a'}"), say("Done."))
            .report();

    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(rig.seen(3)).hasSizeLessThan(rig.seen(2).length()).contains("the first line");
  }

  @Test
  void anOverflowThatNoCompactionCuresIsAnError() {
    assertThat(playing(Fault.OVERFLOW).failure().getError())
        .extracting(TaskError::getKind)
        .isEqualTo(ErrorClass.CONTEXT_OVERFLOW);
  }
}
