package dev.muster.kernel.replay;

import static java.util.Objects.requireNonNull;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ArtifactStore;
import dev.muster.kernel.ModelAgent;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.Payloads;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.journal.Abandoned;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Ended;
import dev.muster.schemas.journal.Fence;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.Planned;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Usage;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;

/** One task's whole journal, and the store that holds its large values. */
public final class Recording {
  private final List<JournalEntry> entries;
  private final ArtifactStore artifacts;
  private final Dispatch dispatch;
  private final Map<Integer, Committed> steps = new TreeMap<>();
  private final Map<Integer, Spend> costs = new TreeMap<>();

  public Recording(List<JournalEntry> entries, ArtifactStore artifacts) {
    this.entries = List.copyOf(entries);
    this.artifacts = artifacts;
    this.dispatch =
        bodies(Started.class)
            .reduce((earlier, later) -> later)
            .orElseThrow(() -> new InvalidInputException("The journal holds no attempt."))
            .getDispatch();
    bodies(Committed.class).forEach(step -> steps.put(step.getStep().getNumber(), step));
    sumCosts();
  }

  /** Each entry holds the task's usage so far, so what it adds belongs to its step. */
  private void sumCosts() {
    Spend before = Spend.newBuilder().build();
    for (JournalEntry entry : entries) {
      int number =
          switch (entry.getBody()) {
            case Planned planned -> planned.getStep().getNumber();
            case Abandoned abandoned -> abandoned.getNumber();
            case Committed committed -> committed.getStep().getNumber();
            default -> 0;
          };
      if (number > 0) {
        Usage now = entry.getUsage();
        Spend cost = costs.computeIfAbsent(number, unused -> Spend.newBuilder().build());
        cost.setTokens(cost.getTokens() + now.getTokens() - before.getTokens());
        cost.setCostMicros(cost.getCostMicros() + now.getCostMicros() - before.getCostMicros());
        before = new Spend(now.getTokens(), now.getCostMicros(), 0L, 0L);
      }
    }
  }

  /** What a step was charged, with the tokens and money of tries that were lost. */
  public Usage cost(Committed step) {
    Spend all = requireNonNull(costs.get(step.getStep().getNumber()));
    return Usage.newBuilder(step.getCost())
        .setTokens(all.getTokens())
        .setCostMicros(all.getCostMicros())
        .build();
  }

  public List<JournalEntry> entries() {
    return entries;
  }

  ArtifactStore artifacts() {
    return artifacts;
  }

  /** What a rerun works with. It can read this journal's artifacts, and writes only to memory. */
  WorkerResources resourcesFor(AgentDefinition agent) {
    return new WorkerResources(
        Map.of(agent.name(), agent),
        new MemoryArtifacts(artifacts::get),
        Workspace.unnamed(Path.of("")));
  }

  /** What the last attempt was given. */
  Dispatch dispatch() {
    return dispatch;
  }

  public TaskRequest request() {
    return dispatch.getRequest();
  }

  /** The steps that ended, in order, each as it last ended. */
  public List<Committed> steps() {
    return List.copyOf(steps.values());
  }

  public Optional<Committed> step(int number) {
    return Optional.ofNullable(steps.get(number));
  }

  /** The agent's own report, if its last attempt gave one. */
  public Optional<Report> report() {
    return entries.getLast().getBody() instanceof Ended ended
        ? Optional.ofNullable(ended.getReport())
        : Optional.empty();
  }

  /** The task's own usage. */
  public Usage usage() {
    return entries.stream()
        .filter(entry -> !(entry.getBody() instanceof Started || entry.getBody() instanceof Fence))
        .map(JournalEntry::getUsage)
        .reduce(dispatch.getUsage(), (earlier, later) -> later);
  }

  public JsonNode read(Payload payload) {
    return Payloads.read(payload, artifacts);
  }

  /** The ids of the tasks that it started. */
  public List<String> children() {
    return steps.values().stream()
        .map(Committed::getStep)
        .filter(head -> head.getKind() == StepKind.RUNTIME)
        .flatMap(head -> read(head.getInput()).valueStream())
        .filter(child -> child.has("agent"))
        .map(child -> child.path("task_id").asText())
        .distinct()
        .toList();
  }

  /** The set-up that a model agent recorded; empty for any other kind. */
  Optional<JsonNode> setup() {
    return steps.values().stream()
        .filter(
            step ->
                step.getStep().getKind() == StepKind.RECORD
                    && step.getStep().getName().equals(ModelAgent.SURVEY_STEP)
                    && step.getError() == null)
        .findFirst()
        .map(step -> read(step.getResult()))
        .filter(result -> result.has("instructions"));
  }

  public static boolean isModelCall(Committed step) {
    return step.getStep().getKind() == StepKind.METERED
        && step.getStep().getName().equals(ModelAgent.MODEL_STEP);
  }

  private <T> Stream<T> bodies(Class<T> type) {
    return entries.stream().map(JournalEntry::getBody).filter(type::isInstance).map(type::cast);
  }
}
