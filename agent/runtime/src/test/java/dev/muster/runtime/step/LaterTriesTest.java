package dev.muster.runtime.step;

import static dev.muster.runtime.step.Rig.done;
import static dev.muster.runtime.step.Rig.json;
import static dev.muster.runtime.step.Rig.ok;
import static dev.muster.runtime.step.Rig.spec;
import static dev.muster.runtime.step.Rig.tool;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Outcome;
import dev.muster.api.StepException;
import dev.muster.api.ToolError;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Usage;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What a later try of a task may rely on. */
class LaterTriesTest {
  @Test
  void keysDifferBySaltAndAreUnchangedWithoutOne() {
    Dispatch task = LocalRun.dispatch(Rig.request().build());
    List<String> keys = new ArrayList<>();
    for (String salt : List.of("", "one", "two")) {
      task.setSalt(salt);
      keys.add(RunningStep.idempotencyKey(task, 3));
    }

    assertThat(keys).doesNotHaveDuplicates().startsWith(Hashes.sha256("0/t#3").substring(0, 32));
  }

  @ParameterizedTest
  @CsvSource({"NONE, false, true", "EXTERNAL, false, false", "NONE, true, false"})
  void anAttemptRulesEffectsOutOnlyIfItJustRead(Effect effect, boolean ownStep, boolean ruledOut) {
    var rig =
        new Rig(
            context -> {
              context.tools().call("call", json("{}"));
              return done(ownStep ? context.step("own", step -> json("1")) : 0);
            },
            tool(spec("call", effect), call -> ok(1)));

    assertThat(rig.run.attempt().getNoEffects()).isEqualTo(ruledOut);
  }

  @ParameterizedTest
  @CsvSource({"NONE, true, 2", "EXTERNAL, true, 2", "EXTERNAL, false, 1"})
  void aResumeMakesTheFailedLastCallAgainIfThatIsSafe(
      Effect effect, boolean idempotent, int calls) {
    List<String> keys = new ArrayList<>();
    var rig =
        new Rig(
            context -> done(context.tools().call("call", json("{}")).succeeded()),
            tool(
                spec("call", effect).idempotent(idempotent),
                call -> {
                  keys.add(call.idempotencyKey());
                  throw new StepException(ErrorClass.SEMANTIC, "Not yet.");
                }));
    rig.run.attempt();
    rig.run.resume().attempt();

    assertThat(keys).hasSize(calls).containsOnly(keys.getFirst());
  }

  @Test
  void codeThatCallsTwiceMeansIt() {
    var rig =
        new Rig(
            context -> {
              context.tools().call("tick", json("{}"));
              return context.resumed()
                  ? done(context.tools().call("tick", json("{}")).summary())
                  : Outcome.failed(ErrorClass.SEMANTIC, "Not yet.");
            },
            tool(spec("tick", Effect.EXTERNAL), call -> ok(1)));
    rig.run.attempt();
    rig.run.resume();

    assertThat(rig.output()).isEqualTo("'ok'");
  }

  @Test
  void codesApprovedCallDoesNotOvertakeAMessage() {
    var rig =
        new Rig(
            context -> {
              ToolError error = context.tools().call("refund", json("{}")).error();
              return done(List.of(error == null ? "refunded" : error.code(), context.messages()));
            },
            tool(spec("refund", Effect.EXTERNAL).approval(true), call -> ok(1)));
    rig.backend.answer(rig.attempt(Wait.class).getCalls().getFirst(), CallState.GRANTED, null);
    rig.backend.send("do not refund");

    assertThat(rig.output()).isEqualTo("['message_unread',['do not refund']]");
  }

  @ParameterizedTest
  @CsvSource({"'{\"tokens\":900000000}', 100", "'{\"steps\":7}', 7", "{},"})
  void aModelOnDefaultStepsGrantsNoMoreThanThose(String budget, @Nullable Long steps) {
    Rig rig = modelLead(budget, "{}");
    rig.attempt(Wait.class);

    Submit child = rig.backend.spawns().getFirst().getChildren().getFirst();
    assertThat(child.getRequest().getBudget()).extracting("steps").isEqualTo(steps);
  }

  @Test
  void aModelOnDefaultStepsIsRefusedMoreForAContractOrAResume() {
    assertThat(modelLead("{'steps':101}", "{}").attempt(Failure.class).getDetail())
        .contains("at most 100");

    Rig rig = modelLead("{}", "{'steps':201}");
    rig.attempt(Wait.class);
    rig.backend.deliver(
        Report.newBuilder()
            .setTaskId("t.2-1")
            .setUsage(Usage.newBuilder().setSteps(100).build())
            .build());
    assertThat(rig.attempt(Failure.class).getDetail()).contains("at most 200");
  }

  private static Rig modelLead(String budget, String raised) {
    Agent lead =
        context -> {
          Budget asked = PlainJson.fromTree(json(budget), Budget.class);
          String id =
              context.children().spawn(List.of(Rig.request().setBudget(asked).build())).getFirst();
          context.children().awaitAll();
          context.children().resume(id, PlainJson.fromTree(json(raised), Budget.class), null);
          return done(0);
        };
    var rig =
        new Rig(
            Rig.request().build(),
            Workspace.unnamed(Path.of(".")),
            new AgentDefinition(
                "a", lead, List.of(), List.of(), List.of("a"), null, AgentDefinition.Logic.MODEL));
    return rig.allow(limits -> limits.setSteps(100L).setOwnSteps(true));
  }

  @Test
  void defaultStepsAreNotSharedWithChildren() {
    var lead =
        AgentDefinition.of(
                "a",
                context -> {
                  context.children().spawn(List.of(Rig.request().build()));
                  return done(context.children().awaitAll());
                })
            .withDelegates("a");
    var rig = new Rig(Rig.request().build(), Workspace.unnamed(Path.of(".")), lead);
    rig.run.allowance(Allowance.newBuilder().setSteps(100L).setOwnSteps(true).build());
    rig.attempt(Wait.class);

    assertThat(rig.backend.spawns().getFirst().getChildren().getFirst().getRequest().getBudget())
        .extracting("steps")
        .isNull();
  }
}
