package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.muster.api.Outcome;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.runtime.memory.TaskMemories;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.BuiltInAgent;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Secrets;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.Signalled;
import dev.muster.schemas.journal.Started;
import dev.muster.schemas.journal.StepKind;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.request.MemoryCheck;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The built-in agent that reads a finished task's journal, and has that task's model say what is
 * worth keeping. It writes as the curator, so all that it can make is candidates.
 */
public final class Reflection implements BuiltInAgent {
  private static final int SHORT_PASS = 3;
  private static final int LONG_PASS = 8;
  private static final int SHORT_PASS_LINES = 20;
  private static final int LINE_TOKENS = 200;
  private static final int MOST_RECORD_TOKENS = 12_000;

  private final Map<String, ModelAgent> subjects;

  private Reflection(Map<String, ModelAgent> subjects) {
    this.subjects = subjects;
  }

  /** The agent, if any of these is to be reflected on. */
  public static Optional<AgentDefinition> over(Collection<AgentDefinition> agents) {
    Map<String, ModelAgent> subjects = new HashMap<>();
    for (AgentDefinition definition : agents) {
      if (definition.agent() instanceof ModelAgent agent && agent.isReflectedOn()) {
        subjects.put(definition.name(), agent);
      }
    }
    return subjects.isEmpty()
        ? Optional.empty()
        : Optional.of(AgentDefinition.of(TaskMemories.REFLECTION, new Reflection(subjects)));
  }

  @Override
  public Outcome run(TaskContext context) {
    String name = context.input().path("agent").asText();
    ModelAgent subject = subjects.get(name);
    if (subject == null) {
      return Outcome.failed(
          ErrorClass.CONFIGURATION,
          "This worker does not reflect on the agent " + Spelling.quote(name));
    }
    Setup setup =
        Json.read(
            context.record("setup", step -> Json.write(subject.survey(context))), Setup.class);
    MemoryConfig config = Objects.requireNonNull(setup.memory());
    boolean isLong = context.input().path("pass").asText().equals("long");
    int room = Math.min(MOST_RECORD_TOKENS, setup.model().inputTokens() / 2);
    String record =
        context.record("journal", step -> Json.write(digest(context, isLong, room))).asText();
    String known =
        context.memories().recall(record, config.top(), config.tokens()).getHits().stream()
            .map(hit -> "\n- " + hit.getText())
            .collect(Collectors.joining());
    int most = isLong ? LONG_PASS : SHORT_PASS;
    String reply =
        new ModelCalls((JournalledContext) context, setup, subject.dependencies())
            .ask(
                PromptTexts.get("reflection", most),
                record + (known.isEmpty() ? "" : PromptTexts.get("reflection_known", known)))
            .answer();
    ArrayNode results = JsonNodeFactory.instance.arrayNode();
    for (JsonNode found : proposals(reply).limit(most).toList()) {
      results.add(PlainJson.toTree(propose(context, config, found, record)));
    }
    long kept =
        results
            .valueStream()
            .filter(result -> result.path("effect").asText().equals("APPLIED"))
            .count();
    return new Outcome.Reported(
        Report.newBuilder()
            .setStatus(Status.SUCCEEDED)
            .setSummary("Candidates for review: " + kept + ".")
            .setOutput(results.toString())
            .build());
  }

  private static MemoryResult propose(
      TaskContext context, MemoryConfig config, JsonNode found, String record) {
    String task = context.input().path("task_id").asText();
    List<String> evidence =
        Json.strings(found.path("evidence")).stream()
            .map(id -> "#" + id.replaceAll("\\D", ""))
            .filter(label -> record.contains("\n[" + label + "] "))
            .distinct()
            .limit(MemoryCheck.EVIDENCE - 1)
            .map(label -> task + label)
            .toList();
    MemoryKind kind =
        switch (found.path("kind").asText().toLowerCase(Locale.ROOT)) {
          case "preference" -> MemoryKind.PREFERENCE;
          case "rule" -> MemoryKind.RULE;
          default -> MemoryKind.FACT;
        };
    return context.memories().propose(found.path("text").asText(), kind, config.scope(), evidence);
  }

  private static Stream<JsonNode> proposals(String reply) {
    int start = reply.indexOf('[');
    String array =
        start < 0 ? "" : reply.substring(start, Math.max(start, reply.lastIndexOf(']') + 1));
    try {
      JsonNode parsed = PlainJson.parse(array);
      if (parsed.isArray()) {
        return parsed.valueStream();
      }
      throw new InvalidInputException("it holds no array");
    } catch (InvalidInputException e) {
      throw new StepException(
          ErrorClass.SEMANTIC, "The model's answer is no JSON array: " + e.getMessage());
    }
  }

  /** What people said and tools showed, latest last. What the model itself said is no source. */
  private static String digest(TaskContext context, boolean isLong, int tokens)
      throws InterruptedException {
    List<String> lines = new ArrayList<>();
    List<TaskRequest> requests = new ArrayList<>();
    ((TaskMemories) context.memories())
        .readSubject(
            entry -> {
              switch (entry.getBody()) {
                case Started started when started.getDispatch().getParentId() == null ->
                    requests.add(started.getDispatch().getRequest());
                case Signalled told ->
                    told.getMessages()
                        .forEach(text -> lines.add(PromptTexts.get("reflection_message", text)));
                case Committed step
                    when step.getStep().getKind() == StepKind.TOOL
                        && step.getResult().getJson() != null ->
                    lines.add(
                        "[#%d] %s %s"
                            .formatted(
                                step.getStep().getNumber(),
                                step.getStep().getName(),
                                step.getResult().getJson()));
                default -> {}
              }
            });
    // Anyone who may submit can name this agent, and must not read another user's task through it.
    if (requests.isEmpty()
        || !Objects.equals(requests.getFirst().getUser(), context.request().getUser())) {
      throw new StepException(ErrorClass.CONFIGURATION, "This user has no root task with that id");
    }
    String goal =
        PromptTexts.get(
            "reflection_goal", TokenEstimate.shorten(requests.getFirst().getGoal(), tokens / 4));
    int left = tokens - TokenEstimate.of(goal);
    Deque<String> kept = new ArrayDeque<>();
    for (String line : lines.reversed()) {
      String brief = TokenEstimate.shorten(line, LINE_TOKENS).replaceAll("\\R", " ");
      left -= TokenEstimate.of(brief);
      if (left < 0 || (!isLong && kept.size() == SHORT_PASS_LINES)) {
        break;
      }
      kept.addFirst(brief);
    }
    kept.addFirst(goal);
    return Secrets.redact(String.join("\n", kept));
  }
}
