package dev.muster.runtime.step;

import static dev.muster.runtime.step.Rig.done;
import static dev.muster.runtime.step.Rig.json;
import static dev.muster.runtime.step.Rig.ok;
import static dev.muster.runtime.step.Rig.request;
import static dev.muster.runtime.step.Rig.spec;
import static dev.muster.runtime.step.Rig.tool;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.api.Tools;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.journal.StepStatus;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Usage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ToolCallsTest {
  private final AtomicInteger calls = new AtomicInteger();

  private ToolResult count(ToolCall call) {
    return ok(calls.incrementAndGet());
  }

  private static Agent calling(String tool, String arguments) {
    return context -> done(describe(context.tools().call(tool, json(arguments))));
  }

  private static String describe(ToolResult result) {
    ToolError error = result.error();
    return error == null
        ? result.output().toString()
        : error.errorClass() + " " + error.code() + " " + error.cause();
  }

  @Test
  void unknownToolAndBadArgumentsAreRefusedBeforeAnyCall() {
    Tool strict =
        tool(
            spec("lookup", Effect.NONE).input(json("{'type':'object','required':['host']}")),
            this::count);

    assertThat(new Rig(calling("lokup", "{}"), strict).output())
        .contains("unknown_tool", "did you mean 'lookup'");
    assertThat(new Rig(calling("lookup", "{}"), strict).output())
        .contains("BAD_ARGUMENTS invalid_arguments", "host");
    assertThat(calls).hasValue(0);
  }

  @Test
  void requestNarrowsTheToolsAndCannotWidenThem() {
    var agent =
        AgentDefinition.of(
            "a",
            calling("b", "{}"),
            tool(spec("a", Effect.NONE), this::count),
            tool(spec("b", Effect.NONE), this::count));
    Workspace here = Workspace.unnamed(Path.of("."));

    assertThat(new Rig(request().setTools(List.of("a")).build(), here, agent).output())
        .contains("unknown_tool");
    assertThat(
            new Rig(request().setTools(List.of("rm")).build(), here, agent)
                .attempt(Failure.class)
                .getDetail())
        .contains("unknown tool 'rm'");
  }

  @Test
  void outputThatBreaksTheToolsSchemaIsAnError() {
    Tool loose = tool(spec("x", Effect.NONE).output(json("{'type':'string'}")), this::count);

    assertThat(new Rig(calling("x", "{}"), loose).output()).contains("invalid_output");
  }

  @Test
  void declaredErrorClassDecidesWhetherACallIsRetried() {
    Rig.Work busyOnce =
        call ->
            calls.incrementAndGet() == 1
                ? ToolResult.failure(ErrorClass.SEMANTIC, "busy", "Try later.")
                : ok(calls.get());
    Tool tool = tool(spec("x", Effect.NONE).errors(Map.of("busy", ErrorClass.TRANSIENT)), busyOnce);
    var rig = new Rig(calling("x", "{}"), tool);

    assertThat(rig.output()).isEqualTo("'2'");
    assertThat(rig.usage())
        .extracting(Usage::getToolCalls, Usage::getRetries)
        .containsExactly(1L, 1L);
  }

  @Test
  void limitForOneToolLeavesTheOthers() {
    var requests =
        Stream.of("x", "x", "y").map(name -> new Tools.Request(name, json("{}"))).toList();
    Agent agent =
        context ->
            done(context.tools().callAll(requests).stream().map(ToolCallsTest::describe).toList());
    Rig rig =
        new Rig(
                agent,
                tool(spec("x", Effect.EXTERNAL), this::count),
                tool(spec("y", Effect.EXTERNAL), this::count))
            .allow(limits -> limits.setPerTool(Map.of("x", 1L)));

    assertThat(rig.output()).matches("\\['1','QUOTA budget_exhausted .*calls of x.*','2']");
  }

  @Test
  void tightenedLimitAppliesFromTheNextCall() {
    var rig = new AtomicReference<Rig>();
    Rig.Work tightens =
        call -> {
          rig.get().run.control().nudge(new Arrivals(0L, 0L, 0L, 0L));
          return count(call);
        };
    rig.set(
        new Rig(
            context ->
                done(
                    List.of(calling("x", "{}").run(context), calling("x", "{}").run(context))
                        .size()),
            tool(spec("x", Effect.NONE), tightens)));

    assertThat(rig.get().attempt(Failure.class).getReason()).isEqualTo(Reason.BUDGET_EXHAUSTED);
    assertThat(rig.get().entries(Committed.class))
        .extracting(Committed::getStatus)
        .containsExactly(StepStatus.DONE, StepStatus.REFUSED);
  }

  @Test
  void onlyCallsWithoutEffectsRunTogether() {
    var together = new CountDownLatch(2);
    var order = new CopyOnWriteArrayList<String>();
    Tool read =
        tool(
            spec("read", Effect.NONE),
            call -> {
              together.countDown();
              together.await();
              order.add("read");
              return ok(call.arguments());
            });
    Tool write = tool(spec("write", Effect.EXTERNAL), call -> ok(order.add("write")));
    var requests =
        List.of(
            new Tools.Request("read", json("{'n':1}")),
            new Tools.Request("read", json("{'n':2}")),
            new Tools.Request("write", json("{}")),
            new Tools.Request("read", json("{'n':3}")));
    var rig =
        new Rig(
            context ->
                done(context.tools().callAll(requests).stream().map(ToolResult::output).toList()),
            read,
            write);

    assertThat(List.of(rig.output(), rig.output())).containsOnly("[{'n':1},{'n':2},true,{'n':3}]");
    assertThat(order).containsExactly("read", "read", "write", "read");
  }

  @Test
  void approvalParksAndAMessageMeanwhileCannotChangeTheCall() {
    Tool pay = tool(ToolSpec.builder("pay", "Pays."), call -> ok(call.arguments()));
    var rig =
        new Rig(
            context ->
                done(
                    context
                        .tools()
                        .call("pay", json("{'n':" + context.messages().size() + "}"))
                        .output()),
            pay);

    assertThat(rig.attempt(Wait.class).getCalls()).containsExactly("step-1");
    assertThat(rig.usage().getToolCalls()).isZero();
    rig.backend.send("pay more");
    rig.backend.answer("step-1", CallState.GRANTED, null);
    rig.attempt(Report.class);

    assertThat(rig.entries(Committed.class))
        .singleElement()
        .satisfies(call -> assertThat(call.getStep().getInput().getJson()).isEqualTo("{\"n\":0}"));
  }

  @Test
  void deniedCallNeverRuns() {
    var rig = new Rig(calling("pay", "{}"), tool(ToolSpec.builder("pay", "Pays."), this::count));
    rig.backend.answer("step-1", CallState.DENIED, null);

    assertThat(rig.output()).contains("approval_denied");
    assertThat(calls).hasValue(0);
  }

  @Test
  void taskWhoseApprovalExpiredIsNoSuccess() {
    var rig = new Rig(calling("pay", "{}"), tool(ToolSpec.builder("pay", "Pays."), this::count));
    rig.backend.answer("step-1", CallState.EXPIRED, null);

    assertThat(rig.attempt(Report.class))
        .extracting(Report::getStatus, Report::getReason)
        .containsExactly(Status.PARTIAL, Reason.APPROVAL_EXPIRED);
    assertThat(calls).hasValue(0);
  }

  @Test
  void effectThatTimesOutOrCrashesIsInDoubtAndNotRetried() {
    Rig.Work hangs =
        call -> {
          new CountDownLatch(1).await();
          return ok(0);
        };
    Rig.Work crashes =
        call -> {
          throw new IOException("connection reset");
        };
    for (Rig.Work work : List.of(hangs, crashes)) {
      var rig =
          new Rig(
              calling("pay", "{}"),
              tool(spec("pay", Effect.EXTERNAL).timeout(Duration.ofMillis(50)), work));

      assertThat(rig.attempt(Wait.class).getCalls()).containsExactly("step-1");
      assertThat(rig.entries(Planned.class)).hasSize(1);
      assertThat(rig.backend.releases)
          .extracting(ReleasePermit.Builder::getOutcome)
          .containsExactly(CallOutcome.UNKNOWN);
    }
  }

  @Test
  void notDoneCountsOnlyOnceTheEarlierCallCannotStillBeRunning() {
    Rig.Work crashesOnce =
        call -> {
          if (calls.incrementAndGet() == 1) {
            throw new IOException("connection reset");
          }
          return ok("paid");
        };
    var rig =
        new Rig(
            calling("pay", "{}"),
            tool(spec("pay", Effect.EXTERNAL).statusCheck(true), crashesOnce));
    rig.backend.doubtLastsMillis = 5_000;

    assertThat(rig.attempt(Wait.class).getSleepMs()).isEqualTo(5_000);
    assertThat(calls).hasValue(1);
    rig.backend.doubtLastsMillis = 0;
    assertThat(rig.output()).contains("paid");
  }

  @Test
  void largeAndSensitiveResultsStayOutOfTheJournal() {
    String large = "x".repeat(5_000_000);
    Agent agent =
        context -> {
          ToolResult big = context.tools().call("big", json("{}"));
          ToolResult secret = context.tools().call("secret", json("{}"));
          byte[] whole = context.artifacts().get(Objects.requireNonNull(big.reference()));
          return done(List.of(new String(whole, UTF_8).equals(large), secret.summary().length()));
        };
    Tool secret =
        tool(
            spec("secret", Effect.NONE).sensitive(true),
            call -> ToolResult.failure(ErrorClass.SEMANTIC, "x", "salary"));
    var rig = new Rig(agent, tool(spec("big", Effect.NONE), call -> ok(large)), secret);

    assertThat(List.of(rig.output(), rig.output())).containsOnly("[true,6]");
    assertThat(rig.backend.journal().toString()).hasSizeLessThan(20_000).doesNotContain("salary");
  }

  @Test
  void undoGetsTheCallsOwnStateAndHappensOnce() {
    Tool write =
        tool(
            spec("write", Effect.EXTERNAL).undoable(true),
            call -> ok(1).withUndoState(json("'before'")));
    Agent agent =
        context -> {
          String id = context.tools().call("write", json("{}")).evidenceId();
          return done(
              List.of(context.tools().undo(id).output(), context.tools().undo(id).succeeded()));
        };

    assertThat(new Rig(agent, write).output()).isEqualTo("['before',false]");
  }

  @Test
  void taskWithLocalEffectsGoesOnOnlyInItsWorkspace(@TempDir Path first, @TempDir Path second)
      throws IOException {
    var agent =
        AgentDefinition.of(
            "a", calling("write", "{}"), tool(spec("write", Effect.LOCAL), this::count));
    var rig = new Rig(request().build(), Workspace.open(first), agent);
    assertThat(rig.run.attempt().getLocalEffects()).isTrue();

    assertThat(attemptIn(second, rig, agent))
        .isInstanceOfSatisfying(
            Failure.class,
            failure -> assertThat(failure.getReason()).isEqualTo(Reason.WORKSPACE_LOST));
    assertThat(attemptIn(first, rig, agent)).isInstanceOf(Report.class);
  }

  @Test
  void newAttemptWaitsWhileAnOldOneHoldsTheWorkspace(@TempDir Path folder) throws IOException {
    Workspace workspace = Workspace.open(folder);
    Dispatch dispatch = LocalRun.dispatch(request().build());
    var rig =
        new Rig(
            request().build(),
            workspace,
            AgentDefinition.of(
                "a", calling("write", "{}"), tool(spec("write", Effect.LOCAL), this::count)));

    try (Workspace.Claim old =
        workspace.claimFor(dispatch.getRef(), new Control(dispatch, System::nanoTime))) {
      old.take();
      rig.attempt(Wait.class);
    }

    assertThat(rig.output()).isEqualTo("'1'");
  }

  private static Object attemptIn(Path folder, Rig rig, AgentDefinition agent) throws IOException {
    Dispatch dispatch = LocalRun.dispatch(request().build());
    dispatch.getRef().setAttempt(rig.entries(Started.class).size() + 1);
    var resources =
        new WorkerResources(Map.of("a", agent), new MemoryArtifacts(), Workspace.open(folder));
    return new LocalRun(dispatch, resources, rig.backend).attempt().getOutcome();
  }
}
