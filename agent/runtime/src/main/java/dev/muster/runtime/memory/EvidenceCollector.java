package dev.muster.runtime.memory;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Secrets;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.JournalPage;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.journal.StepStatus;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.EvidenceKind;
import dev.muster.schemas.request.MemoryCheck;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.ErrorClass;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Makes evidence of what the stack has on record about a task. An agent's word adds nothing. */
final class EvidenceCollector {
  /** A goal is a job to do, unless it opens like this. */
  private static final Pattern STANDING_ORDER =
      Pattern.compile(
          "(?i)(?:please )?(?:remember|from now on|going forward|correction)\\b|请?记住|以后|今后|更正");

  private static final double DRAWN_FROM = 0.5;
  private static final int LOOKS_AT_A_LAGGING_JOURNAL = 100;
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(100);

  private final TaskContext context;
  private final MemoryLink link;
  private final String taskId;
  private final String goal;

  EvidenceCollector(TaskContext context, MemoryLink link, String taskId, String goal) {
    this.context = context;
    this.link = link;
    this.taskId = taskId;
    this.goal = goal.strip();
  }

  /** When the task was accepted; null if the scheduler no longer knows it. */
  @Nullable Instant accepted() throws InterruptedException {
    return link.read(Route.TASK.path(taskId))
        .map(detail -> Instant.ofEpochMilli(detail.at("/task/accepted_ms").asLong()))
        .orElse(null);
  }

  /** What a person told this root task that the claim repeats, or was drawn from. */
  Optional<Evidence> told(String claim) throws InterruptedException {
    List<String> messages =
        link.read(Urls.with(Route.MESSAGES.path(taskId), "limit", 1000)).stream()
            .flatMap(page -> page.path("messages").valueStream())
            .map(message -> message.path("text").asText().strip())
            .toList();
    Evidence.Builder said = Evidence.newBuilder().setSource("task " + taskId);
    // Only the whole of it: one sentence can say the opposite of the message around it.
    if (messages.contains(claim)
        || (goal.equals(claim) && STANDING_ORDER.matcher(goal).lookingAt())) {
      return Optional.of(said.setKind(EvidenceKind.STATEMENT).setContent(claim).build());
    }
    return Stream.concat(messages.stream(), Stream.of(goal))
        .map(text -> Passages.about(claim, text))
        .max(Comparator.comparingDouble(passage -> Passages.overlap(claim, passage)))
        .filter(passage -> Passages.overlap(claim, passage) >= DRAWN_FROM)
        .map(passage -> said.setKind(EvidenceKind.MESSAGE).setContent(passage).build());
  }

  /** The results of the task's steps with these evidence ids. */
  List<Evidence> seen(String claim, List<String> ids) throws InterruptedException {
    if (ids.isEmpty()) {
      return List.of();
    }
    Map<String, Committed> found = new HashMap<>();
    for (int look = 0; look < LOOKS_AT_A_LAGGING_JOURNAL; look++) {
      boolean hasJournal =
          readJournal(
              entry -> {
                if (entry.getBody() instanceof Committed step
                    && ids.contains(taskId + "#" + step.getStep().getNumber())) {
                  found.put(taskId + "#" + step.getStep().getNumber(), step);
                }
              });
      if (!hasJournal || found.keySet().containsAll(ids)) {
        return ids.stream()
            .distinct()
            .flatMap(id -> Stream.ofNullable(found.get(id)).map(step -> evidence(claim, id, step)))
            .toList();
      }
      Thread.sleep(BETWEEN_LOOKS);
    }
    throw new StepException(ErrorClass.TRANSIENT, "The journal does not show the cited steps yet");
  }

  /** Shows each entry of the task's journal, and says whether it has one. */
  boolean readJournal(Consumer<JournalEntry> reader) throws InterruptedException {
    for (String after = ""; after != null; ) {
      Optional<JsonNode> reply =
          link.read(Urls.with(Route.TASK_JOURNAL.path(taskId), "limit", 1000, "after", after));
      if (reply.isEmpty()) {
        return false;
      }
      JournalPage page = PlainJson.fromReply(reply.get(), JournalPage.class);
      page.getEntries().forEach(reader);
      after = page.getNext();
    }
    return true;
  }

  private Evidence evidence(String claim, String id, Committed step) {
    JsonNode result = load(step);
    boolean worked = step.getStatus() == StepStatus.DONE && !result.hasNonNull("error");
    JsonNode output = result.has("summary") ? result.path("output") : result;
    String text =
        result.path("summary").asText() + "\n" + (output.isTextual() ? output.asText() : output);
    String source = result.path("source").asText("");
    // With no address of its own, the same call is the same source, however its answer varies.
    if (source.isEmpty()
        || source.length() > MemoryCheck.NOTE_CHARS
        || Secrets.find(source).isPresent()) {
      Payload input = step.getStep().getInput();
      String call = Objects.toString(input.getJson(), String.valueOf(input.getRef()));
      source = step.getStep().getName() + " " + Hashes.sha256(call).substring(0, 12);
    }
    return Evidence.newBuilder()
        .setKind(worked ? EvidenceKind.TOOL_RESULT : EvidenceKind.FAILED_TOOL_RESULT)
        .setContent(Passages.about(claim, text.strip()))
        .setSource(source)
        .setCall(id)
        .build();
  }

  /** A result that is kept apart is either large or sensitive, and only its tool knows which. */
  private JsonNode load(Committed step) {
    String reference = step.getResult().getRef();
    if (reference == null) {
      return PlainJson.parse(Objects.toString(step.getResult().getJson(), "null"));
    }
    boolean harmless =
        context.tools().available().stream()
            .anyMatch(tool -> tool.name().equals(step.getStep().getName()) && !tool.sensitive());
    return harmless
        ? PlainJson.parse(new String(context.artifacts().get(reference), StandardCharsets.UTF_8))
        : JsonNodeFactory.instance.textNode("Kept apart, as " + reference);
  }
}
