package dev.muster.kernel.replay;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.step.Substitutes;
import dev.muster.runtime.step.ToolResults;
import dev.muster.schemas.admission.Spawn;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Signalled;
import dev.muster.schemas.journal.StepHead;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Answers a fork from what the original's tools, ledger, children and people said. */
final class RecordedWorld {
  private final Recording original;
  private final LiveCalls live;
  private final RecordedCalls calls;
  private final Map<String, Deque<String>> childrenByAgent = new HashMap<>();
  private final Map<String, Deque<Report>> reportsByChild = new HashMap<>();
  private final Map<String, String> twins = new HashMap<>();
  private final Deque<String> messages = new ArrayDeque<>();
  private int spawnsAnswered;

  RecordedWorld(Recording original, LiveCalls live) {
    this.live = live;
    this.original = original;
    this.calls = new RecordedCalls(List.of(original));
    for (Committed step : original.steps()) {
      StepHead head = step.getStep();
      if (head.getKind() == StepKind.RUNTIME) {
        noteChildren(original.read(head.getInput()), original.read(step.getResult()));
      }
    }
    for (JournalEntry entry : original.entries()) {
      if (entry.getBody() instanceof Signalled signalled) {
        messages.addAll(signalled.getMessages());
      }
    }
  }

  private void noteChildren(JsonNode spawned, JsonNode results) {
    spawned
        .valueStream()
        .filter(child -> child.has("agent"))
        .forEach(
            child ->
                queue(childrenByAgent, child.path("agent").asText())
                    .add(child.path("task_id").asText()));
    results
        .valueStream()
        .filter(result -> result.hasNonNull("report"))
        .forEach(
            result ->
                queue(reportsByChild, result.path("task_id").asText())
                    .add(PlainJson.fromReply(result.path("report"), Report.class)));
  }

  ToolResult toolResult(String tool, ToolCall call, boolean reads) throws Exception {
    Optional<ToolResult> result =
        calls
            .next(tool, call.arguments())
            .map(step -> original.read(step.getResult()))
            .filter(JsonNode::isObject)
            .map(recorded -> ToolResults.fromJson(recorded, ""));
    if (result.isEmpty() && reads) {
      result = live.call(tool, call);
    }
    return result.orElseGet(() -> RecordedCalls.notRecorded("fork"));
  }

  Substitutes sharedState() {
    return calls::sharedStateStep;
  }

  /** Gives a parked fork what it waits for; false if there is nothing to give. */
  boolean answer(Wait wait, LocalBackend backend) {
    if (wait.getQuestion() != null) {
      Optional<String> message = Optional.ofNullable(messages.poll());
      message.ifPresent(backend::send);
      return message.isPresent();
    }
    List<Spawn> fresh = backend.spawns().stream().skip(spawnsAnswered).toList();
    spawnsAnswered += fresh.size();
    for (Spawn spawn : fresh) {
      for (Submit child : spawn.getChildren()) {
        String id = child.getRequest().getTaskId();
        twins.put(
            id,
            requireNonNullElse(queue(childrenByAgent, child.getRequest().getAgent()).poll(), ""));
        backend.deliver(reportFor(id));
      }
      spawn.getResume().forEach(resumed -> backend.deliver(reportFor(resumed.getTaskId())));
    }
    return !fresh.isEmpty();
  }

  /** An agent's n-th child in the fork gives the reports of its n-th child in the original. */
  private Report reportFor(String child) {
    Report recorded = queue(reportsByChild, twins.getOrDefault(child, "")).poll();
    Report.Builder report =
        recorded != null
            ? Report.newBuilder(recorded)
            : Report.newBuilder()
                .setStatus(Status.FAILED)
                .setReason(Reason.REFUSED)
                .setSummary("The original run had no such child, and a fork starts none.");
    return report.setTaskId(child).build();
  }

  private static <T> Deque<T> queue(Map<String, Deque<T>> queues, String key) {
    return queues.computeIfAbsent(key, absent -> new ArrayDeque<>());
  }
}
