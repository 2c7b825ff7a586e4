package dev.muster.runtime.step;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.LongNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.Effect;
import dev.muster.api.Memories;
import dev.muster.api.Meter;
import dev.muster.api.Step;
import dev.muster.api.TaskContext;
import dev.muster.api.TaskLog;
import dev.muster.api.Tools;
import dev.muster.runtime.ledger.TaskLedger;
import dev.muster.runtime.memory.TaskMemories;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Progress;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Artifact;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import dev.muster.schemas.task.Usage;
import dev.muster.schemas.wire.AvroBinary;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The context of one attempt. Make, use and close it on the attempt's own thread. */
public final class JournalledContext implements TaskContext, AutoCloseable {
  private static final int PROGRESS_BYTES = 64 * 1024;

  /** The call key of an effect that lasts a whole attempt. */
  public static final String WHOLE_ATTEMPT = "attempt";

  private final Scope scope;
  private final Signals signals;
  private final Steps steps;
  private final ToolCalls tools;
  private final TaskChildren taskChildren;
  private final TaskMemories memories;
  private final Checkpoints checkpoints;
  private final AttemptEffect effect;
  private final boolean replayOnly;
  private final boolean runsCode;

  private JournalledContext(
      Scope scope, AgentDefinition definition, Substitutes substitutes, boolean replayOnly) {
    this.scope = scope;
    this.replayOnly = replayOnly;
    this.runsCode = definition.logic() == AgentDefinition.Logic.CODE;
    this.signals = new Signals(scope);
    this.steps =
        new Steps(
            scope, signals, substitutes, replayOnly, definition.agent() instanceof BuiltInAgent);
    this.tools = new ToolCalls(scope, steps, definition);
    this.taskChildren = new TaskChildren(scope, steps, definition, tools.withoutCredentials());
    this.memories = new TaskMemories(this, scope.dispatch(), scope.backend().memory());
    this.checkpoints =
        new Checkpoints(scope, steps, signals, tools, taskChildren, definition.version());
    this.effect = new AttemptEffect(scope, steps, definition);
  }

  /**
   * Reads the journal, and stands before the first step that the agent will take.
   *
   * @param replayOnly whether every step must come from the journal, from its very start
   */
  public static JournalledContext open(
      Dispatch dispatch,
      AgentDefinition definition,
      WorkerResources resources,
      Backend backend,
      Control control,
      Substitutes substitutes,
      boolean replayOnly) {
    List<JournalEntry> entries =
        control.offTheClock(() -> backend.open(Journal.first(dispatch, definition.version())));
    String damage = RecordedSteps.damage(entries, dispatch.getUsage()).orElse(null);
    if (damage != null) {
      throw AttemptAbort.failed(
          ErrorClass.INTERNAL,
          "The task cannot go on, since its journal is not whole: " + damage + ".");
    }
    var history = new RecordedSteps(entries, replayOnly, dispatch.getGeneration());
    var account = new BudgetAccount(dispatch, history.usage(), control);
    var journal = new Journal(dispatch.getRef(), backend, control, account);
    Workspace.Claim claim = resources.workspace().claimFor(dispatch.getRef(), control);
    var scope =
        new Scope(
            dispatch,
            resources,
            backend,
            control,
            history,
            account,
            journal,
            new Inbox(control),
            claim);
    var context = new JournalledContext(scope, definition, substitutes, replayOnly);
    context.begin();
    return context;
  }

  private void begin() {
    String saved = checkpoints.restore();
    String tiedTo = scope.history().workspace() != null ? scope.history().workspace() : saved;
    steps.reachBoundary();
    // The scheduler hears of a local effect only with a heartbeat, so the journal has the last
    // word.
    if (tiedTo != null && !replayOnly) {
      if (!tiedTo.equals(scope.resources().workspace().id())) {
        throw AttemptAbort.failed(
            AttemptAbort.failure(
                Reason.WORKSPACE_LOST,
                ErrorClass.CONFIGURATION,
                "The task changed files in a workspace that this worker does not have."));
      }
      scope.claim().take();
    }
  }

  @Override
  public TaskRequest request() {
    return scope.dispatch().getRequest();
  }

  @Override
  public JsonNode input() {
    return PlainJson.parse(Objects.requireNonNullElse(request().getInput(), "null"));
  }

  @Override
  public int generation() {
    return scope.dispatch().getGeneration();
  }

  @Override
  public int attempt() {
    return scope.ref().getAttempt();
  }

  @Override
  public JsonNode step(String name, JsonNode input, Step.Body body) {
    if (runsCode) {
      scope.control().noteEffect();
    }
    return steps.run(Job.counted(StepKind.STEP, name, input, Job.UNMETERED, body)).orThrow();
  }

  @Override
  public JsonNode record(String name, JsonNode input, Step.Body body) {
    return steps.run(Job.free(StepKind.RECORD, name, input, body)).orThrow();
  }

  @Override
  public JsonNode metered(String name, JsonNode input, Meter meter, Step.Body body) {
    return steps.run(Job.counted(StepKind.METERED, name, input, meter, body)).orThrow();
  }

  /**
   * A metered step that goes to the first of these models that is up, and parks while none is. The
   * model reads the messages that were taken before it.
   */
  public JsonNode callModel(String name, JsonNode input, List<ModelRoute> routes) {
    JsonNode result = steps.run(Job.modelCall(name, input, routes)).orThrow();
    scope.inbox().confirm();
    return result;
  }

  /** For an agent whose steps come in no fixed order. */
  public KeyedSteps keyedSteps() {
    return new KeyedSteps(scope, steps, tools);
  }

  /** For a program with many calls under way. {@code onFinish} runs whenever a step has ended. */
  public ParallelCalls parallelCalls(Runnable onFinish) {
    return new ParallelCalls(scope, steps, signals, tools, onFinish);
  }

  /**
   * The next {@code reports} of children, how many are {@code outstanding}, and {@code escalated}.
   */
  public JsonNode nextReports(boolean any) {
    return taskChildren.nextReports(any);
  }

  public Inbox inbox() {
    return scope.inbox();
  }

  /** Whether a message waits to be taken. A replay finds none where the task itself ended. */
  public boolean hasMessages() {
    return !scope.inbox().isEmpty() && !(replayOnly && steps.next() > scope.history().lastStep());
  }

  @Override
  public void checkpoint(JsonNode state) {
    tools.forgetUndoable();
    if (steps.isAtFrontier()) {
      steps.guarded(() -> checkpoints.write(state, false));
    }
  }

  /**
   * Checkpoints a model's task if this attempt had to replay that many steps, so a task that never
   * waits pays nothing. Unlike after {@link #checkpoint}, earlier calls can still be undone.
   */
  public void checkpointAfterReplayOf(int least, Supplier<JsonNode> state) {
    if (checkpoints.stepsReplayed() >= least) {
      steps.guarded(() -> checkpoints.write(Payloads.stored(state), true));
    }
  }

  @Override
  public Optional<JsonNode> restored() {
    return Optional.ofNullable(scope.history().checkpoint())
        .map(saved -> scope.load(saved.getState()));
  }

  @Override
  public Optional<JsonNode> declareEffect(Effect kind, @Nullable String lane) {
    return replayOnly ? Optional.empty() : steps.guarded(() -> effect.declare(kind, lane));
  }

  /**
   * The result that a person confirmed for a command, if the agent has since become another kind.
   */
  public Optional<JsonNode> confirmedAsAnotherKind() {
    return replayOnly ? Optional.empty() : effect.confirmedAsAnotherKind();
  }

  /** The keys of muster.yaml at which the agent is not what it was in some earlier attempt. */
  public List<String> changes() {
    return effect.changes();
  }

  @Override
  public Tools tools() {
    return tools;
  }

  @Override
  public RowChildren children() {
    return taskChildren;
  }

  @Override
  public TaskLedger ledger() {
    return new TaskLedger(this, scope.ref(), scope.backend().ledger());
  }

  @Override
  public Memories memories() {
    return memories;
  }

  @Override
  public List<Turn> turns() {
    return record("conversation.turns", step -> toJson(readTurns()))
        .valueStream()
        .map(turn -> PlainJson.fromReply(turn, Turn.class))
        .toList();
  }

  /** For the body of a step, which journals what it makes of them. */
  public List<Turn> readTurns() throws InterruptedException {
    return request().getConversation() == null ? List.of() : scope.backend().turns();
  }

  public static JsonNode toJson(List<Turn> turns) {
    return PlainJson.mapper()
        .createArrayNode()
        .addAll(turns.stream().<JsonNode>map(PlainJson::toTree).toList());
  }

  @Override
  public List<String> messages() {
    return scope.inbox().takeAll();
  }

  @Override
  public String ask(String question) {
    // A step of its own, so that the answer arrives after it and no earlier call takes it.
    steps
        .run(
            Job.free(
                StepKind.RUNTIME,
                "ask",
                TextNode.valueOf(question),
                step -> NullNode.getInstance()))
        .orThrow();
    return scope
        .inbox()
        .take()
        .orElseThrow(
            () ->
                steps.stop(
                    AttemptAbort.parked(signals.nextMessage().setQuestion(Texts.brief(question)))));
  }

  @Override
  public void sleep(Duration duration) {
    Step.Body wakeTime = step -> LongNode.valueOf(System.currentTimeMillis() + duration.toMillis());
    long until =
        steps
            .run(
                Job.free(
                    StepKind.RUNTIME,
                    StepMatch.SLEEP,
                    TextNode.valueOf(Durations.format(duration)),
                    wakeTime))
            .orThrow()
            .asLong();
    long left = until - System.currentTimeMillis();
    if (left > 0 && steps.isAtFrontier()) {
      throw steps.stop(AttemptAbort.parked(Wait.newBuilder().setSleepMs(left)));
    }
  }

  @Override
  public void progress(Progress progress) {
    Progress.Builder saved = Progress.newBuilder(progress);
    if (AvroBinary.sizeOf(progress) > PROGRESS_BYTES) {
      byte[] whole = PlainJson.toText(progress).getBytes(UTF_8);
      var artifact = new Artifact("progress", artifacts().put(whole), (long) whole.length);
      saved
          .setSummary(Texts.brief(progress.getSummary()))
          .setOutput(null)
          .setFacts(List.of())
          .setGaps(List.of())
          .setArtifacts(List.of(artifact));
    } else if (progress.getOutput() != null) {
      PlainJson.parse(progress.getOutput());
    }
    scope.control().save(saved.build());
  }

  @Override
  public boolean wrapUp() {
    return signals.wrapUp();
  }

  @Override
  public boolean resumed() {
    return signals.takeResumed();
  }

  @Override
  public Usage usage() {
    return scope.account().usage();
  }

  @Override
  public Allowance remaining() {
    return scope.account().remaining();
  }

  @Override
  public boolean hasEvidence(String id) {
    return steps.isEvidence(id) || taskChildren.isEvidence(id);
  }

  @Override
  public ArtifactStore artifacts() {
    return scope.resources().artifacts();
  }

  @Override
  public TaskLog log() {
    return scope.journal().log().of(0, request().getAgent());
  }

  @Override
  public Path workspace() {
    return scope.resources().workspace().folder();
  }

  /** Ties the task to the workspace, after {@code prepare} has run under the task's lock. */
  public void enterWorkspace(Runnable prepare) {
    scope.enterWorkspace(prepare);
  }

  /** Why the attempt cannot go on, whatever the agent made of it. */
  public Optional<AttemptAbort> halt() {
    return Optional.ofNullable(steps.halt());
  }

  /** What an agent that returned {@link Outcome.Waiting} waits for. */
  public Wait nextArrival() {
    return taskChildren.orNextResult(signals.nextMessage()).build();
  }

  /** Tools whose approval expired, and that have not run since. */
  public Set<String> unansweredApprovals() {
    return tools.unanswered();
  }

  /** Writes the attempt's last entry, and waits until the whole journal is durable. */
  public void end(Ended ended) {
    scope.journal().log().close();
    scope.journal().write(ended);
    scope.journal().sync();
  }

  @Override
  public void close() {
    scope.journal().log().close();
    scope.claim().close();
  }
}
