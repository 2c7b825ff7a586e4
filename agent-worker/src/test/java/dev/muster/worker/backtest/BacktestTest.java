package dev.muster.worker.backtest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Meter;
import dev.muster.api.Outcome;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.config.ConfigFile;
import dev.muster.kernel.replay.Recording;
import dev.muster.runtime.attempt.Attempt;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.runtime.step.KeyedSteps;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.CallOutcome;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.worker.catalog.Catalog;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BacktestTest {
  private static final TaskRequest ORIGINAL =
      TaskRequest.newBuilder()
          .setTaskId("tickets.1")
          .setAgent("a")
          .setGoal("Old.")
          .setInput("{\"n\":1}")
          .setKey("acme")
          .setConversation("acme")
          .setUser("ann")
          .setLabels(Map.of("muster.trigger", "tickets"))
          .build();

  @TempDir Path folder;
  private final List<String> calls = new ArrayList<>();
  private final MemoryArtifacts artifacts = new MemoryArtifacts();
  private final List<CallOutcome> released = new ArrayList<>();
  private final LocalBackend stack =
      new LocalBackend() {
        @Override
        public Future<Ack> release(ReleasePermit.Builder release) {
          released.add(release.getOutcome());
          return super.release(release);
        }
      };
  private final LocalBackend liveStack = new LocalBackend();
  private Backtest backtest;
  private TaskRequest request;

  @Test
  void aCallWithAnEffectGetsItsRecordedResultAndOneThatOnlyReadsIsMade() {
    Agent changed =
        context -> {
          ToolResult same = context.tools().call("pay", arguments(1));
          ToolResult other = context.tools().call("pay", arguments(2));
          context.tools().call("read", arguments(1));
          return Outcome.succeeded(same.summary() + " " + other.error().code(), context.input());
        };

    var report =
        (Report)
            repeat(context -> done(context.tools().call("pay", arguments(1)).output()), changed);

    assertThat(report.getSummary()).isEqualTo("pay done not_recorded");
    assertThat(report.getOutput()).isEqualTo("{\"n\":1}");
    assertThat(calls).containsExactly("read");
    assertThat(backtest.finish("tickets.1")).containsExactly("pay {\"n\":2}");
  }

  @Test
  void badArgumentsAreRefusedAsTheyWouldBeLive() {
    Agent changed =
        context -> {
          ToolResult result = context.tools().call("pay", TextNode.valueOf("no object"));
          return Outcome.succeeded(result.error().code(), context.input());
        };

    assertThat(((Report) repeat(changed)).getSummary()).isEqualTo(ToolError.INVALID_ARGUMENTS);
    assertThat(backtest.finish("tickets.1")).isEmpty();
  }

  @Test
  void aStepOfCodeIsAnsweredFromTheRecordOrFails() {
    Agent original = context -> done(context.step("mail", step -> noted("mail")));
    Agent changed =
        context -> {
          assertThat(context.step("mail", step -> noted("again")).asText()).isEqualTo("mail");
          return done(context.step("text", step -> noted("text")));
        };

    assertThat(((Failure) repeat(original, changed)).getDetail()).contains("no such call");
    assertThat(calls).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"LOCAL, false", "EXTERNAL, false", "LOCAL, true", "EXTERNAL, true"})
  void anEffectThatNoListedToolStandsForEndsTheTask(Effect effect, boolean ownTool) {
    Agent changed =
        context -> {
          if (ownTool) {
            context.tools().callOwn(tool("own", effect), arguments(1));
          } else {
            context.declareEffect(effect, null);
          }
          return done(noted("after"));
        };

    assertThat(((Failure) repeat(changed)).getError().getKind()).isEqualTo(ErrorClass.PERMISSION);
    assertThat(calls).isEmpty();
  }

  @Test
  void aLedgerWriteSeemsToSucceedWithoutTheLedger() {
    // The stack of this test throws if it is sent a write.
    Agent changed =
        context ->
            done(PlainJson.toTree(context.ledger().write("t", List.of(arguments(1)), List.of())));

    assertThat(((Report) repeat(changed)).getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void aCallThatWouldPassTheLimitOnCostIsNotMade() {
    Agent changed =
        context -> {
          while (true) {
            context.metered("model", arguments(1), Meter.of(1, 400), step -> noted("model"));
          }
        };

    assertThat(repeat(changed)).isInstanceOf(Failure.class);
    assertThat(calls).hasSize(2);
    assertThat(backtest.costs().micros()).isEqualTo(800);
    assertThat(backtest.costs().cutShort()).containsExactly("tickets.1");
  }

  @Test
  void aCallThatIsRefusedForItsCostLeavesItsLaneFree() {
    var meter = new Meter(1, 5_000, new Spend(0L, 0L, 0L, 0L), "llm", Duration.ofMinutes(10));

    repeat(context -> done(context.metered("model", arguments(1), meter, step -> noted("model"))));

    assertThat(released).containsExactly(CallOutcome.NOT_DONE);
  }

  @Test
  void aProgramsCallGetsItsRecordedResultAndNotThatAMessageHeldItBack() {
    liveStack.answer("step-1", CallState.DEFERRED, null);
    Agent original =
        context -> {
          assertThat(context.tools().call("pay", arguments(1)).succeeded()).isFalse();
          return done(context.tools().call("pay", arguments(1)).output());
        };
    Agent served =
        context -> {
          try (KeyedSteps steps = ((JournalledContext) context).keyedSteps()) {
            steps.callTool("pay", arguments(2));
            return done(steps.callTool("pay", arguments(1)).output());
          }
        };

    assertThat(repeat(original, served))
        .isInstanceOfSatisfying(
            Report.class, report -> assertThat(report.getOutput()).isEqualTo("\"pay\""));
    assertThat(calls).isEmpty();
    assertThat(backtest.finish("tickets.1")).containsExactly("pay {\"n\":2}");
  }

  @Test
  void tasksAndChildrenShareNoNameWithLiveWork() {
    repeat(
        context -> {
          assertThat(context.request().getAgent()).isEqualTo("a");
          context.children().spawn(List.of(ORIGINAL));
          return done(arguments(1));
        });

    TaskRequest child = stack.spawns().getFirst().getChildren().getFirst().getRequest();
    for (TaskRequest each : List.of(request, child)) {
      assertThat(each.getAgent()).isEqualTo("a@" + backtest.runId());
      assertThat(each.getRunId()).isEqualTo(backtest.runId());
      assertThat(each.getKey()).isNull();
      assertThat(each.getConversation()).isNotEqualTo("acme");
      assertThat(each.getLabels()).containsOnlyKeys(Backtest.LABEL);
      assertThat(each.getUser()).isEqualTo("ann");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          b: {kind: command, command: [ls]}                | effect: external
          b: {kind: command, command: [ls], effect: local} | effect: local
          other: {kind: command, command: [ls]}            | unknown agent 'b'
          """)
  void aDelegateThatCannotBeMadeSafeIsRefused(String delegate, String reason) {
    String yaml =
        "agents: {lead: {kind: command, protocol: jsonl, command: [ls], delegates: [b]}, %s}";
    byte[] file = yaml.formatted(delegate).getBytes(UTF_8);
    try (var catalog =
        Catalog.open(ConfigFile.parse(file, folder.resolve("muster.yaml"), Map.of()))) {
      assertThatThrownBy(() -> BacktestAgents.reachedFrom("lead", catalog))
          .hasMessageContaining(reason);
    }
  }

  private Object repeat(Agent changed) {
    return repeat(context -> done(context.input()), changed);
  }

  /** The outcome of the changed agent, in a backtest that may spend 1,000 millionths. */
  private Object repeat(Agent original, Agent changed) {
    var live = new LocalRun(LocalRun.dispatch(ORIGINAL), resources(original), liveStack);
    live.report();
    calls.clear();
    WorkerResources resources = resources(changed);
    backtest = new Backtest(resources.agents(), 1_000);
    TaskRequest template = TaskRequest.newBuilder(ORIGINAL).setInput(null).setUser(null).build();
    request =
        backtest.repeat(1, template, List.of(new Recording(live.backend().journal(), artifacts)));
    return new Attempt(LocalRun.dispatch(request), resources.with(backtest), stack)
        .start()
        .join()
        .getOutcome();
  }

  private WorkerResources resources(Agent agent) {
    AgentDefinition definition =
        AgentDefinition.of("a", agent, tool("pay", Effect.EXTERNAL), tool("read", Effect.NONE));
    return new WorkerResources(
        Map.of("a", definition.withDelegates("a")), artifacts, Workspace.unnamed(folder));
  }

  private Tool tool(String name, Effect effect) {
    return new Tool() {
      @Override
      public ToolSpec spec() {
        return ToolSpec.builder(name, "A tool.").effect(effect).idempotent(true).build();
      }

      @Override
      public ToolResult call(ToolCall call) {
        return ToolResult.of(name + " done", noted(name));
      }
    };
  }

  private JsonNode noted(String call) {
    calls.add(call);
    return TextNode.valueOf(call);
  }

  private static JsonNode arguments(int number) {
    return JsonNodeFactory.instance.objectNode().put("n", number);
  }

  private static Outcome done(JsonNode output) {
    return Outcome.succeeded("Done.", output);
  }
}
