package dev.muster.runtime.step;

import static dev.muster.runtime.step.Rig.done;
import static dev.muster.runtime.step.Rig.json;
import static dev.muster.runtime.step.Rig.ok;
import static dev.muster.runtime.step.Rig.request;
import static dev.muster.runtime.step.Rig.spec;
import static dev.muster.runtime.step.Rig.tool;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Step;
import dev.muster.api.Tool;
import dev.muster.api.ToolResult;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.ResumeChild;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.request.UnknownOutcomes;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.FailurePolicy;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class TaskChildrenTest {
  private static final Tool READ = tool(spec("read", Effect.NONE), call -> ok(1));
  private static final Tool PAY = tool(spec("pay", Effect.EXTERNAL), call -> ok(1));
  private static final Tool DENIED =
      tool(
          spec("crm", Effect.NONE),
          call -> ToolResult.failure(ErrorClass.CREDENTIALS, "auth", "401"));

  private static Rig lead(Agent agent) {
    return lead(request().build(), agent);
  }

  private static Rig lead(TaskRequest request, Agent agent) {
    Budget cap = Budget.newBuilder().setSteps(5L).build();
    return new Rig(
        request,
        Workspace.unnamed(Path.of(".")),
        new AgentDefinition(
            "a", agent, List.of(READ, DENIED), List.of("pay"), List.of("helper"), null),
        new AgentDefinition(
            "helper", context -> done(1), List.of(READ, PAY, DENIED), List.of(), List.of(), cap));
  }

  private static TaskRequest.Builder contract() {
    return TaskRequest.newBuilder().setTaskId("").setAgent("helper").setGoal("help");
  }

  private static Agent delegating(TaskRequest.Builder... contracts) {
    return context -> {
      context.children().spawn(Arrays.stream(contracts).map(TaskRequest.Builder::build).toList());
      return done(
          context.children().awaitAll().stream()
              .map(report -> report.getTaskId() + " " + report.getStatus())
              .toList());
    };
  }

  private static Report.Builder report(String id, Status status) {
    return Report.newBuilder().setTaskId(id).setStatus(status);
  }

  private static List<TaskRequest> spawned(Rig rig) {
    return rig.backend.spawns().stream()
        .flatMap(spawn -> spawn.getChildren().stream())
        .map(Submit::getRequest)
        .toList();
  }

  @Test
  void parentParksUntilAllHaveReportedAndSpawnsNoneTwice() {
    Rig rig = lead(delegating(contract(), contract()));

    assertThat(rig.attempt(Wait.class))
        .extracting(Wait::getResults, Wait::getFailureAfter)
        .containsExactly(2L, null);
    rig.backend.deliver(report("t.2-2", Status.FAILED).build());
    assertThat(rig.attempt(Wait.class).getResults()).isEqualTo(2);
    rig.backend.deliver(report("t.2-1", Status.SUCCEEDED).build());

    assertThat(rig.output()).isEqualTo("['t.2-2 FAILED','t.2-1 SUCCEEDED']");
    assertThat(spawned(rig)).extracting(TaskRequest::getTaskId).containsExactly("t.2-1", "t.2-2");
  }

  @ParameterizedTest
  @ValueSource(ints = {1, 2, 3, 4, 5, 6})
  void spawnThatIsSentAgainAfterACrashIsTheSame(int boundary) {
    Rig rig = lead(delegating(contract())).allow(limits -> limits.setTokens(100L));
    rig.backend.diesAt = boundary;
    rig.attempt(Failure.class);

    rig.allow(limits -> limits.setTokens(900L)).attempt(Wait.class);

    assertThat(Set.copyOf(spawned(rig))).hasSize(1);
  }

  @Test
  void childInheritsContextAndGetsAFiniteShare() {
    TaskRequest own = request().setContext("{\"day\":1}").setUser("u").setLedger("l").build();
    Rig rig =
        lead(
                own,
                delegating(
                    contract().setUser("other").setLedger("other").setContext("2"),
                    contract().setBudget(Budget.newBuilder().setTokens(10L).build())))
            .allow(limits -> limits.setTokens(900L).setCostMicros(3_000L).setSteps(300L));
    rig.attempt(Wait.class);

    assertThat(spawned(rig).getFirst())
        .extracting(
            TaskRequest::getContext,
            TaskRequest::getUser,
            TaskRequest::getLedger,
            TaskRequest::getRunId)
        .containsExactly("{\"day\":1}", "u", "l", "r");
    assertThat(spawned(rig))
        .extracting(TaskRequest::getBudget)
        .containsExactly(
            Budget.newBuilder().setTokens(300L).setCostUsd(0.001).setSteps(5L).build(),
            Budget.newBuilder().setTokens(10L).setCostUsd(0.001).setSteps(5L).build());
  }

  @Test
  void shareIsHeldUntilTheResultIsReadAndTheUnusedPartComesBack() {
    Agent agent =
        context -> {
          Step.Body left = step -> json(String.valueOf(context.remaining().getTokens()));
          context.children().spawn(List.of(contract().build()));
          JsonNode during = context.record("left", left);
          context.checkpoint(during);
          context.children().awaitAll();
          return done(List.of(during, context.record("left", left)));
        };
    Agent restoring =
        context -> {
          if (context.restored().isEmpty()) {
            return agent.run(context);
          }
          context.children().awaitAll();
          return done(
              List.of(
                  context.restored().get(), json(String.valueOf(context.remaining().getTokens()))));
        };
    Rig rig = lead(restoring).allow(limits -> limits.setTokens(100L));
    rig.attempt(Wait.class);
    rig.backend.deliver(
        report("t.2-1", Status.SUCCEEDED)
            .setUsage(Usage.newBuilder().setTokens(20).build())
            .build());

    assertThat(rig.output()).isEqualTo("[50,80]");
  }

  @Test
  void childGetsOnlyToolsThatItsParentMayUseOrGrantAndThatWork() {
    Agent agent =
        context -> {
          context.tools().call("crm", json("{}"));
          return delegating(contract()).run(context);
        };
    Rig whole = lead(agent);
    Rig narrowed = lead(request().setTools(List.of("read")).build(), delegating(contract()));
    Rig widening =
        lead(
            request().setTools(List.of("read")).build(),
            delegating(contract(), contract().setTools(List.of("pay"))));
    whole.attempt(Wait.class);
    narrowed.attempt(Wait.class);

    assertThat(spawned(whole).getFirst().getTools()).containsExactly("read", "pay");
    assertThat(spawned(narrowed).getFirst().getTools()).containsExactly("read");
    assertThat(widening.attempt(Failure.class).getDetail()).contains("may not grant");
    assertThat(spawned(widening)).isEmpty();
  }

  @Test
  void agentThatIsNoDelegateIsRefused() {
    assertThat(lead(delegating(contract().setAgent("a"))).attempt(Failure.class).getDetail())
        .contains("may not delegate");
  }

  @Test
  void retryPolicyResumesAFailedChildOnce() {
    Rig rig = lead(delegating(contract().setOnFail(FailurePolicy.RETRY)));
    assertThat(rig.attempt(Wait.class).getFailureAfter()).isZero();
    rig.backend.deliver(report("t.2-1", Status.FAILED).build());
    assertThat(rig.attempt(Wait.class).getResults()).isEqualTo(2);
    rig.backend.deliver(report("t.2-1", Status.FAILED).setGeneration(2).build());

    assertThat(rig.output()).isEqualTo("['t.2-1 FAILED']");
    assertThat(rig.backend.spawns())
        .flatExtracting(Spawn::getResume)
        .containsExactly(new ResumeChild("t.2-1", 1, null, null));
  }

  @Test
  void retryPolicyNeverRevivesBadCredentials() {
    Rig rig = lead(delegating(contract().setOnFail(FailurePolicy.RETRY)));
    rig.attempt(Wait.class);
    rig.backend.deliver(
        report("t.2-1", Status.FAILED)
            .setError(new TaskError(ErrorClass.CREDENTIALS, "401"))
            .build());

    assertThat(rig.output()).isEqualTo("['t.2-1 FAILED']");
  }

  @Test
  void childThatIsPastResumingIsHandedOverAndItsParentGoesOn() {
    Rig rig = lead(delegating(contract().setOnFail(FailurePolicy.RETRY)));
    rig.attempt(Wait.class);
    rig.backend.refusesResumes = true;
    rig.backend.deliver(report("t.2-1", Status.FAILED).setReason(Reason.TIMED_OUT).build());

    assertThat(rig.output()).isEqualTo("['t.2-1 FAILED']");
  }

  @ParameterizedTest
  @CsvSource({"helper,true", "helper,false", "middle,false", "elsewhere,false"})
  void freshRetryIsRefusedWhereAnEffectCannotBeRuledOut(String agent, boolean cutOff) {
    Agent retrying =
        context -> {
          delegating(contract().setAgent(agent)).run(context);
          return done(context.children().retry("t.2-1"));
        };
    var rig =
        new Rig(
            request().build(),
            Workspace.unnamed(Path.of(".")),
            AgentDefinition.of("a", retrying).withDelegates(agent),
            AgentDefinition.of("helper", context -> done(1)),
            AgentDefinition.of("middle", context -> done(1)).withDelegates("helper"));
    rig.attempt(Wait.class);
    rig.backend.deliver(
        report("t.2-1", Status.FAILED)
            .setReason(Reason.TIMED_OUT)
            .setAttempt(1)
            .setGaps(cutOff ? List.of(UnknownOutcomes.gapFor("helper")) : List.of())
            .build());

    assertThat(rig.attempt(Failure.class).getDetail()).contains("may have had an effect");
  }

  @Test
  void escalateReturnsWhileOthersStillRun() {
    Rig rig = lead(delegating(contract().setOnFail(FailurePolicy.ESCALATE), contract()));
    rig.attempt(Wait.class);
    rig.backend.deliver(report("t.2-1", Status.FAILED).build());

    assertThat(rig.output()).isEqualTo("['t.2-1 FAILED']");
  }

  @Test
  void failFastStopsTheOthersAndStillHearsFromThem() {
    Rig rig = lead(delegating(contract().setOnFail(FailurePolicy.FAIL_FAST), contract()));
    rig.attempt(Wait.class);
    rig.backend.deliver(report("t.2-1", Status.FAILED).build());

    rig.attempt(Wait.class);

    assertThat(rig.backend.spawns()).flatExtracting(Spawn::getStop).containsExactly("t.2-2");
  }

  @ParameterizedTest
  @CsvSource({"read,t.6-1", "pay,Resume it instead"})
  void freshRetryIsOpenOnlyBeforeAnyEffect(String used, String expected) {
    Rig rig =
        lead(
            context -> {
              delegating(contract()).run(context);
              return done(context.children().retry("t.2-1"));
            });
    rig.attempt(Wait.class);
    rig.backend.deliver(
        report("t.2-1", Status.FAILED)
            .setAttempt(1)
            .setNoEffects(used.equals("read"))
            .setUsage(Usage.newBuilder().setPerTool(Map.of(used, 1L)).build())
            .build());

    assertThat(rig.run.attempt().getOutcome().toString()).contains(expected);
  }

  @Test
  void freshRetryStartsAChildThatLacksOneOfItsParentsTools() {
    Agent retrying =
        context -> {
          delegating(contract()).run(context);
          return done(context.children().retry("t.2-1"));
        };
    var rig =
        new Rig(
            request().build(),
            Workspace.unnamed(Path.of(".")),
            new AgentDefinition(
                "a", retrying, List.of(READ, PAY), List.of(), List.of("helper"), null),
            new AgentDefinition(
                "helper", context -> done(1), List.of(READ), List.of(), List.of(), null));
    rig.attempt(Wait.class);
    rig.backend.deliver(report("t.2-1", Status.FAILED).build());

    assertThat(rig.output()).isEqualTo("'t.6-1'");
    assertThat(spawned(rig).getLast().getTools()).containsExactly("read");
  }

  @Test
  void parentCanCiteAChildsFactOnlyAfterReadingIt() {
    Rig rig =
        lead(
            context -> {
              context.children().spawn(List.of(contract().build()));
              boolean before = context.hasEvidence("t.2-1#f1");
              String id = context.children().awaitAny().getFirst().getFacts().getFirst().getId();
              return done(List.of(before, id, context.hasEvidence(id)));
            });
    rig.attempt(Wait.class);
    rig.backend.deliver(
        report("t.2-1", Status.SUCCEEDED)
            .setFacts(List.of(Fact.newBuilder().setId("f1").setClaim("full").build()))
            .build());

    assertThat(rig.output()).isEqualTo("[false,'t.2-1#f1',true]");
  }

  @Test
  void largeRowsAreSplitOverCommandsAndOnlyCounted() {
    TaskRequest row = contract().setInput("\"" + "x".repeat(200_000) + "\"").build();
    Rig rig =
        lead(
            context -> {
              var rows = (RowChildren) context.children();
              rows.spawnRows(Collections.nCopies(5, new RowChildren.Order(row, "", null)), 2);
              return done(rows.awaitEnded(1));
            });

    assertThat(rig.attempt(Wait.class).getResults()).isOne();
    assertThat(rig.backend.spawns())
        .extracting(spawn -> spawn.getChildren().size())
        .containsExactly(3, 2);
    rig.backend.deliver(report("t.2-4", Status.SUCCEEDED).build());
    assertThat(rig.output()).isEqualTo("1");
  }
}
