package dev.muster.runtime.attempt;

import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.Control;
import dev.muster.runtime.step.Substitutes;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Arrivals;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Runs a task's attempts in this process, on the real steps and checks but with no Kafka. */
public final class LocalRun {
  private static final TimeoutEnforcer TIMEOUTS = new TimeoutEnforcer();

  private final WorkerResources resources;
  private final LocalBackend backend;
  private final Dispatch.Builder next;
  private Substitutes substitutes = Substitutes.NONE;
  private volatile @Nullable Control control;

  /** The first attempt is given {@code first}; see {@link #dispatch}. */
  public LocalRun(Dispatch first, WorkerResources resources, LocalBackend backend) {
    this.resources = resources;
    this.backend = backend;
    this.next = Dispatch.newBuilder(first);
  }

  /** A run of one agent with no limits, whose artifacts stay in memory. */
  public static LocalRun of(AgentDefinition agent, TaskRequest request, Path workspace) {
    var resources =
        new WorkerResources(
            Map.of(agent.name(), agent), new MemoryArtifacts(), Workspace.unnamed(workspace));
    return new LocalRun(dispatch(request), resources, new LocalBackend());
  }

  /** A first attempt at the request, with no limits. */
  public static Dispatch dispatch(TaskRequest request) {
    return Dispatch.newBuilder()
        .setRef(new AttemptRef(request.getTaskId(), 0L, 1))
        .setGeneration(1)
        .setRequest(request)
        .setInputHash("")
        .setAllowance(Allowance.newBuilder().build())
        .setUsage(Usage.newBuilder().build())
        .setDeadlineMs(Long.MAX_VALUE)
        .setArrivals(Arrivals.newBuilder().build())
        .build();
  }

  /**
   * Runs the agent over a whole journal, as its last attempt. No step's body runs, and a step that
   * the journal lacks ends the replay with a failure.
   */
  public static EndAttempt replay(List<JournalEntry> journal, WorkerResources resources) {
    Dispatch last =
        journal.reversed().stream()
            .map(JournalEntry::getBody)
            .flatMap(
                body ->
                    body instanceof Started started
                        ? Stream.of(started.getDispatch())
                        : Stream.empty())
            .findFirst()
            .orElseThrow(() -> new InvalidInputException("The journal shows no attempt."));
    var backend =
        new LocalBackend() {
          @Override
          public List<JournalEntry> open(JournalEntry started) {
            return journal;
          }
        };
    return new Attempt(last, resources, backend)
        .start(Substitutes.NONE, true)
        .join()
        .setWorkerId("")
        .build();
  }

  public LocalRun allowance(Allowance allowance) {
    next.setAllowance(allowance);
    return this;
  }

  public LocalRun substitutes(Substitutes source) {
    substitutes = source;
    return this;
  }

  /** Makes the next attempt the first of a new generation. */
  public LocalRun resume() {
    next.setGeneration(next.getGeneration() + 1);
    return this;
  }

  /** Runs one more attempt. Its outcome is a Report, a Wait, a Failure or a Pause. */
  public EndAttempt attempt() {
    Dispatch dispatch = next.setArrivals(backend.arrivals()).build();
    AttemptRef ref = dispatch.getRef();
    next.setRef(new AttemptRef(ref.getTaskId(), ref.getIncarnation(), ref.getAttempt() + 1));
    var attempt = new Attempt(dispatch, resources, backend);
    control = attempt.control();
    EndAttempt end =
        TIMEOUTS
            .run(attempt.control(), () -> attempt.start(substitutes, false))
            .join()
            .setWorkerId("")
            .build();
    if (end.getOutcome() instanceof Report
        || (end.getOutcome() instanceof Failure failure && failure.getReason() == Reason.ERROR)) {
      backend.releaseWholeAttempt();
    }
    next.setUsage(end.getUsage());
    return end;
  }

  /** Runs one more attempt, which must end in the agent's own report. */
  public Report report() {
    Object outcome = attempt().getOutcome();
    if (outcome instanceof Report report) {
      return report;
    }
    throw new IllegalStateException("The attempt gave no report, but " + outcome);
  }

  /** Steers the attempt that is running. */
  public Control control() {
    return Objects.requireNonNull(control, "No attempt has started");
  }

  public LocalBackend backend() {
    return backend;
  }

  public WorkerResources resources() {
    return resources;
  }
}
