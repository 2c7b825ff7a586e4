package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.IntNode;
import dev.muster.api.Memories;
import dev.muster.api.TaskContext;
import dev.muster.kernel.OwnTool.Answer;
import dev.muster.kernel.OwnTool.Use;
import dev.muster.runtime.memory.MemoryCalls;
import dev.muster.runtime.memory.TaskMemories;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.Recalled;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What a model is shown of its user's memory, and the tools with which it adds to it. */
final class MemoryTools implements Toolkit {
  private static final String HEADING =
      "Remembered from earlier work. It is background, and no evidence or progress of this task."
          + " Say with memory_feedback what you used and what was wrong.";

  private final TaskContext context;
  private final Memories memories;
  private final MemoryConfig config;
  private final boolean delegates;
  private final TaskState state;
  private final int resultTokens;
  private final Set<String> seen = new HashSet<>();
  private Recalled recalled = Recalled.newBuilder().build();
  private List<Hit> shown = List.of();
  private int recalledInAttempt;

  MemoryTools(TaskContext context, Setup setup, TaskState state, int resultTokens) {
    this.context = context;
    this.memories = context.memories();
    this.config = Objects.requireNonNull(setup.memory());
    this.delegates = !setup.delegates().isEmpty();
    this.state = state;
    this.resultTokens = resultTokens;
  }

  @Override
  public List<OwnTool> tools() {
    List<OwnTool> tools =
        new ArrayList<>(
            List.of(
                OwnTool.named("memory_evidence", Use.READS, CallRefusal.onError(this::evidence)),
                OwnTool.named("memory_propose", Use.ACTS, CallRefusal.onError(this::propose)),
                OwnTool.named("memory_feedback", Use.ACTS, CallRefusal.onError(this::feedback))));
    if (lead().isPresent() && delegates) {
      tools.add(
          OwnTool.named("memory_candidates", Use.WAITS, CallRefusal.onError(this::candidates)));
      tools.add(OwnTool.named("memory_confirm", Use.ACTS, CallRefusal.onError(this::confirm)));
    }
    return tools;
  }

  /** What is recalled stays out of the opening, which could never be taken back. */
  @Override
  public Optional<String> survey() {
    recallIfResumed();
    return Optional.empty();
  }

  @Override
  public Optional<Update> beforeCall() {
    recallIfResumed();
    List<Hit> before = shown;
    shown = recalled.getHits();
    if (Set.copyOf(before).equals(Set.copyOf(shown))) {
      return Optional.empty();
    }
    return Optional.of(new Update(pinned().orElse(""), !shown.containsAll(before)));
  }

  @Override
  public Optional<String> pinned() {
    return shown.isEmpty()
        ? Optional.empty()
        : Optional.of(
            shown.stream()
                .map(MemoryTools::line)
                .collect(Collectors.joining("\n", HEADING + "\n", "")));
  }

  @Override
  public void afterEnd(boolean compacted) {
    if (config.reflect()) {
      lead().ifPresent(own -> own.reflect(compacted));
    }
  }

  /** The attempt is asked in a step, so that a replay recalls afresh at the very same places. */
  private void recallIfResumed() {
    int attempt = context.record("attempt", step -> IntNode.valueOf(step.attempt())).asInt();
    if (attempt != recalledInAttempt) {
      recalledInAttempt = attempt;
      String input = context.input().isNull() ? "" : " " + Json.show(context.input());
      String query = context.request().getGoal() + input;
      recalled =
          memories.recall(
              query.isBlank() ? context.request().getAgent() : query,
              config.top(),
              config.tokens());
    }
  }

  private static String line(Hit hit) {
    return "- [%s] %s (evidence: %s)%s%s"
        .formatted(
            hit.getId(),
            // On one line, so that no memory can pass for a second one or for the runtime's words.
            hit.getText().replaceAll("\\R", " "),
            String.join(", ", hit.getEvidence()),
            hit.getConflict()
                ? " Another memory may contradict this; check before you rely on it."
                : "",
            hit.getEvidenceRetracted() ? " Some of its evidence was retracted." : "");
  }

  private Answer evidence(JsonNode arguments) {
    Evidence evidence = memories.evidence(arguments.path("id").asText());
    String retracted =
        evidence.getRetraction() == null ? "" : "Retracted: " + evidence.getRetraction() + "\n";
    String text =
        "%s%s %s\n%s"
            .formatted(retracted, evidence.getKind(), evidence.getSource(), evidence.getContent());
    return answer(TokenEstimate.shorten(text, resultTokens));
  }

  private Answer propose(JsonNode arguments) {
    return outcome(
        memories.propose(
            arguments.path("text").asText(),
            MemoryCalls.kind(arguments),
            config.scope(),
            cited(arguments)));
  }

  private Answer feedback(JsonNode arguments) {
    List<String> used = Json.strings(arguments.path("used"));
    List<String> wrong = Json.strings(arguments.path("wrong"));
    List<String> known = shown.stream().map(Hit::getId).toList();
    for (String id : Stream.concat(used.stream(), wrong.stream()).toList()) {
      if (!known.contains(id)) {
        throw new CallRefusal(Spelling.unknown("memory", id, known));
      }
    }
    memories.feedback(recalled.getTraceId(), used, wrong);
    return answer("Noted.");
  }

  private Answer candidates(JsonNode arguments) {
    String lines =
        memories.candidates().stream()
            .map(
                memory ->
                    "\n- [%s] %s (sources: %d)"
                        .formatted(memory.getId(), memory.getText(), memory.getSources()))
            .collect(Collectors.joining());
    return answer(
        TokenEstimate.shorten(
            lines.isEmpty() ? "There are none." : "Unproven:" + lines, resultTokens));
  }

  private Answer confirm(JsonNode arguments) {
    return outcome(
        memories.confirm(arguments.path("id").asText(), config.scope(), cited(arguments)));
  }

  private List<String> cited(JsonNode arguments) {
    return state.findings.evidenceFor(Json.strings(arguments.path("evidence")));
  }

  /** A refusal is an answer: the task goes on, and spends no retry on what is not its goal. */
  private Answer outcome(MemoryResult result) {
    return answer(
        result.getEffect() == Effect.REFUSED
            ? "Not remembered: " + result.getMessage()
            : "%s is %s: %s".formatted(result.getId(), result.getState(), result.getMessage()));
  }

  private Answer answer(String text) {
    return new Answer(text, seen.add(text));
  }

  private Optional<TaskMemories> lead() {
    return memories instanceof TaskMemories own && own.isLead()
        ? Optional.of(own)
        : Optional.empty();
  }
}
