package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.kernel.replay.Recording;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LoopTest {
  @RegisterExtension final Rig rig = new Rig();

  private static ToolResult done(JsonNode arguments) {
    return ToolResult.of("ok", NullNode.getInstance());
  }

  /** Looks at one new thing after another, and reports only when told to stop. */
  private void playTireless() {
    AtomicInteger n = new AtomicInteger();
    rig.withLook()
        .serving(
            new ScriptedServer(
                Provider.OPENAI,
                request -> {
                  String seen = request.toString();
                  if (seen.contains("was resumed")) {
                    return say("Finished.");
                  }
                  return seen.contains("You must stop now")
                      ? say("So far.")
                      : call(
                          "look", "{'q':'" + n.incrementAndGet() + " more text".repeat(50) + "'}");
                }));
  }

  @Test
  void aFixedPlanRunsInOrderAndEachStepKeepsToItsTools() {
    rig.withLook()
        .tool(Rig.spec("fix"), LoopTest::done)
        .settings("plan: [{do: Look around., tools: [look]}, Mend it.]")
        .playing(
            call("fix", "{}"),
            call("look", "{'q':'a'}"),
            call("report", "{'status':'succeeded','summary':'Early'}"),
            say("Seen."),
            call("fix", "{}"),
            say("Mended."));

    assertThat(rig.report().getSummary()).isEqualTo("Mended.");
    assertThat(rig.made()).containsExactly("look {\"q\":\"a\"}", "fix {}");
    assertThat(rig.seenLast())
        .contains("may use only [look]", "The plan is not finished", "Do step 2 now");
  }

  @Test
  void aModelThatPlansChangesNothingFirstAndReplansAfterADeadEnd() {
    rig.tool(
            Rig.spec("write").effect(Effect.LOCAL).idempotent(true),
            arguments ->
                ToolResult.failure(ErrorClass.SEMANTIC, "read_only", "The disk is read-only"))
        .settings("plan: own")
        .playing(
            call("write", "{}"),
            call("set_plan", "{'steps':['Write it','Tell']}"),
            call("write", "{}"),
            call("set_plan", "{'steps':['Explain']}"),
            say("Read-only."));

    assertThat(rig.report().getSummary()).isEqualTo("Read-only.");
    assertThat(rig.made()).hasSize(1);
    assertThat(
            rig.recording().steps().stream()
                .filter(Recording::isModelCall)
                .map(
                    step -> rig.recording().read(step.getStep().getInput()).path("phase").asText()))
        .containsExactly("PLAN", "PLAN", "ACT", "PLAN", "ACT");
  }

  @ParameterizedTest
  @ValueSource(longs = {500, 2500, 6000, 9000, 20_000, 60_000})
  void noTokenBudgetIsOverspent(long tokens) {
    playTireless();
    rig.allowance().setTokens(tokens);

    Report report = rig.report();

    assertThat(report.getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(rig.server().tokens())
        .isEqualTo(report.getUsage().getTokens())
        .isLessThanOrEqualTo(tokens);
    assertThat(report.getStatus()).isEqualTo(tokens < 1000 ? Status.FAILED : Status.PARTIAL);
  }

  @Test
  void aCostCapHoldsAndKeepsEnoughForTheWrapUp() {
    playTireless();
    rig.model("price", "{'input_per_mtok':3,'output_per_mtok':15}")
        .allowance()
        .setCostMicros(80_000L);

    Report report = rig.report();

    assertThat(report.getSummary()).isEqualTo("So far.");
    assertThat(report.getUsage().getCostMicros()).isBetween(30_000L, 80_000L);
  }

  @Test
  void aCostCapWithoutAPriceIsRefusedBeforeAnyCall() {
    rig.playing(say("Hello.")).allowance().setCostMicros(1000L);

    assertThat(rig.failure().getDetail()).contains("no price");
    assertThat(rig.server().requests()).isEmpty();
  }

  @Test
  void aResumeWithAHigherBudgetCarriesOnWithoutRepeatingACall() {
    playTireless();
    rig.allowance().setToolCalls(2L);
    Report first = rig.report();
    rig.allowance().setToolCalls(5L);
    rig.run().resume();

    Report second = rig.report();

    assertThat(first.getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(second.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(rig.seenLast()).contains("needs 1. Answer with what you have");
    assertThat(rig.made()).hasSize(2);
    assertThat(second.getUsage().getTokens()).isEqualTo(rig.server().tokens());
  }

  @Test
  void theSoftTimeoutEndsInAWrapUpAtTheNextBoundary() {

    rig.playing(call("slow", "{}"), say("Half of it."))
        .tool(
            Rig.spec("slow"),
            arguments -> {
              rig.run().control().tellToWrapUp();
              return done(arguments);
            });

    Report report = rig.report();

    assertThat(report.getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getSummary()).isEqualTo("Half of it.");
  }

  @Test
  void correctionsAndCallRetriesDrawOnOneBudget() {
    rig.withLook().playing(Turn.Fault.DROP, call("look", "{}")).allowance().setRetries(1L);

    assertThat(rig.report().getSummary()).contains("budget of retries");
  }

  @Test
  void aToolsOwnRetriesLeaveNoneForARepair() {
    rig.tool(Rig.spec("busy"), arguments -> ToolResult.failure(ErrorClass.TRANSIENT, "busy", "no"))
        .playing(call("busy", "{}"), say("Gave up."))
        .allowance()
        .setRetries(1L);

    Report report = rig.report();

    assertThat(report.getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(report.getUsage().getRetries()).isEqualTo(1);
  }

  @Test
  void aRetryOnTimeoutIsRefusedWithoutATimeout() {
    rig.playing(say("Done."))
        .request()
        .setBudget(Budget.newBuilder().setRetryOnTimeout(true).build());

    assertThat(rig.failure().getDetail()).startsWith("budget.retry_on_timeout cannot take effect");
  }

  @Test
  void aPollingToolIsBoundedByTheBudgetAlone() {
    rig.tool(Rig.spec("poll").polling(true), LoopTest::done)
        .playing(call("poll", "{}"))
        .allowance()
        .setToolCalls(6L);

    assertThat(rig.report().getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(rig.made()).hasSize(6);
  }

  @Test
  void aServerThatDropsTheToolsAndRepliesThatAreCutOffAreBothNamed() {
    rig.withLook()
        .playing(
            Turn.raw(
                200,
                "{'choices':[{'finish_reason':'length','message':{'role':'assistant','content':'And','reasoning':'signed'}}],"
                    + "'usage':{'prompt_tokens':60,'completion_tokens':20}}"));

    Report report = rig.report();

    assertThat(report.getReason()).isEqualTo(Reason.NO_PROGRESS);
    assertThat(report.getSummary()).contains("cut off");
    assertThat(report.getUnknowns()).singleElement().asString().contains("chat template");
  }

  @Test
  void thresholdsAreSettings() {
    rig.withLook()
        .settings("halts: {repeats: 5, idle_rounds: 9}")
        .playing(call("look", "{'q':'a'}"))
        .report();

    assertThat(rig.made()).hasSize(4);
  }

  @Test
  void aDeniedCallIsAGapWhateverTheModelSays() {
    rig.tool(Rig.spec("pay").effect(Effect.EXTERNAL), LoopTest::done)
        .playing(call("pay", "{}"), say("All paid."));
    assertThat(rig.run().attempt().getOutcome()).isInstanceOf(Wait.class);
    rig.run().backend().answer("step-3", CallState.DENIED, null);

    Report report = rig.report();

    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getGaps()).extracting(Gap::getWhat).containsExactly("pay {}");
  }

  @Test
  void aReportSentAlongWithAFailingCallIsNotTaken() {
    rig.tool(
            Rig.spec("fix"),
            arguments -> ToolResult.failure(ErrorClass.SEMANTIC, "no", "It did not work"))
        .playing(
            call("fix", "{}").and("report", "{'status':'succeeded','summary':'Fixed'}"),
            call("report", "{'status':'failed','summary':'Not fixed'}"));

    assertThat(rig.report().getStatus()).isEqualTo(Status.FAILED);
  }

  @Test
  void aQuestionParksTheTaskUntilAPersonAnswers() {
    rig.settings("ask: true")
        .playing(call("ask_person", "{'question':'Which host?'}"), say("Host b."));
    assertThat(rig.run().attempt().getOutcome())
        .isInstanceOfSatisfying(
            Wait.class, wait -> assertThat(wait.getQuestion()).isEqualTo("Which host?"));
    rig.run().backend().send("The second");
    rig.run().backend().send("And hurry");

    rig.report();

    assertThat(rig.seen(2)).contains("The second", "Message for you: And hurry");
  }

  @Test
  void findingsAreSavedForAReportThatTheModelNeverGives() {
    rig.withLook()
        .playing(
            call("look", "{'q':'a'}"),
            call("note", "{'facts':[{'claim':'a is there','evidence':['3']}]}"),
            Turn.Fault.QUOTA);

    assertThat(requireNonNull(rig.run().attempt().getProgress()).getFacts())
        .extracting(Fact::getClaim)
        .containsExactly("a is there");
  }

  @Test
  void aRefusalByTheModelIsAFailure() {
    rig.playing(
        Turn.raw(
            200,
            "{'choices':[{'message':{'role':'assistant','content':null,'refusal':'I will not.'}}]}"));

    assertThat(rig.report())
        .extracting(Report::getStatus, Report::getSummary)
        .containsExactly(Status.FAILED, "Stopped: the model refused: I will not.");
  }
}
