package dev.muster.runtime.step;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Agent;
import dev.muster.api.Effect;
import dev.muster.api.Outcome;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.admission.ReleasePermit;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.journal.Checkpointed;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** One task on the real runtime, over a backend that can die between any two durable facts. */
final class Rig {
  static final String TASK = "t";

  final Flaky backend = new Flaky();
  final LocalRun run;

  Rig(Agent agent, Tool... tools) {
    this(request().build(), Workspace.unnamed(Path.of(".")), AgentDefinition.of("a", agent, tools));
  }

  Rig(TaskRequest request, Workspace workspace, AgentDefinition... agents) {
    var known =
        Arrays.stream(agents).collect(Collectors.toMap(AgentDefinition::name, Function.identity()));
    run =
        new LocalRun(
            LocalRun.dispatch(request),
            new WorkerResources(known, new MemoryArtifacts(), workspace),
            backend);
  }

  static TaskRequest.Builder request() {
    return TaskRequest.newBuilder().setTaskId(TASK).setRunId("r").setAgent("a").setGoal("g");
  }

  static JsonNode json(String text) {
    return PlainJson.parse(text.replace('\'', '"'));
  }

  static Outcome done(Object output) {
    return Outcome.succeeded("done", PlainJson.mapper().valueToTree(output));
  }

  static ToolSpec.Builder spec(String name, Effect effect) {
    return ToolSpec.builder(name, "For tests.").effect(effect).approval(false);
  }

  static Tool tool(ToolSpec.Builder spec, Work work) {
    return tool(spec, work, call -> Optional.empty());
  }

  static Tool tool(
      ToolSpec.Builder spec, Work work, Function<ToolCall, Optional<ToolResult>> status) {
    ToolSpec built = spec.build();
    return new Tool() {
      @Override
      public ToolSpec spec() {
        return built;
      }

      @Override
      public ToolResult call(ToolCall call) throws Exception {
        return work.run(call);
      }

      @Override
      public Optional<ToolResult> checkStatus(ToolCall call) {
        return status.apply(call);
      }

      @Override
      public ToolResult undo(ToolCall call, ToolResult result) {
        return ToolResult.of("undone", result.undoState());
      }
    };
  }

  static ToolResult ok(Object output) {
    return ToolResult.of("ok", PlainJson.mapper().valueToTree(output));
  }

  Rig allow(UnaryOperator<Allowance.Builder> limits) {
    run.allowance(limits.apply(Allowance.newBuilder()).build());
    return this;
  }

  <T> T attempt(Class<T> outcome) {
    Object actual = run.attempt().getOutcome();
    backend.revive();
    assertThat(actual).isInstanceOf(outcome);
    return outcome.cast(actual);
  }

  String output() {
    return String.valueOf(attempt(Report.class).getOutput()).replace('"', '\'');
  }

  <T> List<T> entries(Class<T> type) {
    return backend.journal().stream()
        .map(JournalEntry::getBody)
        .filter(type::isInstance)
        .map(type::cast)
        .toList();
  }

  Usage usage() {
    return backend.journal().getLast().getUsage();
  }

  interface Work {
    ToolResult run(ToolCall call) throws Exception;
  }

  /**
   * Counts appends, permits, releases, spawns and lease checks, and drops all from the chosen one
   * on.
   */
  static final class Flaky extends LocalBackend {
    final List<ReleasePermit.Builder> releases = new CopyOnWriteArrayList<>();
    final AtomicInteger boundaries = new AtomicInteger();
    volatile int diesAt = Integer.MAX_VALUE;
    volatile boolean refusesResumes;
    volatile long doubtLastsMillis;
    volatile Predicate<JournalEntry> kept = entry -> true;

    void revive() {
      diesAt = Integer.MAX_VALUE;
    }

    private void boundary() {
      if (boundaries.incrementAndGet() >= diesAt) {
        throw AttemptAbort.failed(
            AttemptAbort.failure(Reason.WORKER_LOST, ErrorClass.CRASHED, "died"));
      }
    }

    @Override
    public List<JournalEntry> open(JournalEntry started) {
      List<JournalEntry> all = super.open(started);
      // As the projector serves it: from the last checkpoint on.
      int from =
          IntStream.range(0, all.size())
              .filter(i -> all.get(i).getBody() instanceof Checkpointed)
              .max()
              .orElse(0);
      return all.stream().skip(from).filter(kept).toList();
    }

    @Override
    public Future<?> append(JournalEntry entry) {
      boundary();
      return super.append(entry);
    }

    @Override
    public BlockingQueue<Permit> ask(AskPermit.Builder ask) {
      boundary();
      BlockingQueue<Permit> answers = super.ask(ask);
      answers.stream()
          .filter(p -> p.getState() == CallState.OUTCOME_UNKNOWN)
          .forEach(p -> p.setDelayMs(doubtLastsMillis));
      return answers;
    }

    @Override
    public Future<Ack> release(ReleasePermit.Builder release) {
      boundary();
      releases.add(release);
      return super.release(release);
    }

    @Override
    public Future<Ack> spawn(Spawn.Builder spawn) {
      boundary();
      if (refusesResumes && spawn.hasResume()) {
        return CompletableFuture.completedFuture(new Ack(null, RefusalCode.WRONG_STATE, "Spent."));
      }
      return super.spawn(spawn);
    }

    @Override
    public void awaitLease() {
      boundary();
    }
  }
}
