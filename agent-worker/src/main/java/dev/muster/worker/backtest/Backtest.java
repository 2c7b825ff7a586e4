package dev.muster.worker.backtest;

import static java.util.Objects.requireNonNull;

import dev.muster.kernel.replay.Recording;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.Backend;
import dev.muster.runtime.step.Substitutes;
import dev.muster.runtime.step.WorkerIsolation;
import dev.muster.schemas.admission.AgentOffer;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.admission.Join;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.TaskRequest;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/**
 * One backtest, as its worker runs it. The scheduler knows its agents under names of their own, so
 * no live task comes to this worker, and no task of the backtest goes to another.
 */
public final class Backtest implements WorkerIsolation {
  /** On each task, with the id of the trigger's task that its root repeats. */
  public static final String LABEL = "backtest_of";

  private final String runId = "backtest-" + UUID.randomUUID().toString().substring(0, 8);
  private final Map<String, AgentDefinition> agents;
  private final CostTally costs;
  private final Map<String, RecordedAnswers> originals = new ConcurrentHashMap<>();

  /** All its tasks together spend at most {@code mostMicros}. */
  public Backtest(Map<String, AgentDefinition> agents, long mostMicros) {
    this.agents = agents;
    this.costs = new CostTally(mostMicros);
  }

  public String runId() {
    return runId;
  }

  public CostTally costs() {
    return costs;
  }

  /**
   * The request that repeats a task.
   *
   * @param template what the trigger now asks for
   * @param journals the task's own, and then its descendants'
   */
  public TaskRequest repeat(int number, TaskRequest template, List<Recording> journals) {
    TaskRequest original = journals.getFirst().request();
    originals.put(original.getTaskId(), new RecordedAnswers(journals));
    return apart(
        TaskRequest.newBuilder(template)
            .setTaskId(runId + "-" + number)
            .setRunId(runId)
            .setLedger(null)
            .setInput(template.getInput() != null ? template.getInput() : original.getInput())
            .setUser(original.getUser())
            .setConversation(original.getConversation())
            .setPriority(Math.min(template.getPriority(), 0) - 1)
            .setDeadline(null)
            .build(),
        original.getTaskId());
  }

  /** Lets go of a task's record, and returns the calls with effects that it had no answer to. */
  public List<String> finish(String originalId) {
    return requireNonNull(originals.remove(originalId)).missed();
  }

  @Override
  public Join offer(Join own) {
    return Join.newBuilder(own)
        .setAgents(
            own.getAgents().stream()
                .filter(offer -> agents.containsKey(offer.getName()))
                .map(offer -> AgentOffer.newBuilder(offer).setName(alias(offer.getName())).build())
                .toList())
        .setDefaultSteps(byAlias(own.getDefaultSteps()))
        .setVersions(byAlias(own.getVersions()))
        .setWriters(Map.of())
        .setWorkspace("")
        .setTemporary(true)
        .build();
  }

  @Override
  public Dispatch dispatch(Dispatch sent) {
    Dispatch task = Dispatch.newBuilder(sent).build();
    task.getRequest().setAgent(ownName(sent.getRequest().getAgent()));
    return task;
  }

  @Override
  public Backend backend(Dispatch sent, Backend stack) {
    return new BacktestBackend(this, originalId(sent), answers(sent).ledger(), stack);
  }

  @Override
  public Substitutes substitutes(Dispatch task) {
    return answers(task).to(requireNonNull(agents.get(task.getRequest().getAgent())));
  }

  /** Reserved labels would pass it off as a trigger's task, or as a row for a ledger. */
  TaskRequest apart(TaskRequest request, String originalId) {
    Map<String, String> labels = new HashMap<>(request.getLabels());
    labels.keySet().removeIf(label -> label.startsWith("muster."));
    labels.put(LABEL, originalId);
    String conversation = request.getConversation();
    return TaskRequest.newBuilder(request)
        .setAgent(alias(request.getAgent()))
        .setLabels(labels)
        .setKey(null)
        .setConversation(conversation == null ? null : alias(Hashes.sha256(conversation)))
        .build();
  }

  String ownName(String alias) {
    return alias.replace(alias(""), "");
  }

  private <T> Map<String, T> byAlias(Map<String, T> byName) {
    return byName.entrySet().stream()
        .collect(Collectors.toMap(entry -> alias(entry.getKey()), Map.Entry::getValue));
  }

  private String alias(String name) {
    return name + "@" + runId;
  }

  /** A task that someone resumes after its comparison has no record left. */
  private RecordedAnswers answers(Dispatch task) {
    return originals.getOrDefault(originalId(task), new RecordedAnswers(List.of()));
  }

  private static String originalId(Dispatch task) {
    return task.getRequest().getLabels().getOrDefault(LABEL, "");
  }
}
