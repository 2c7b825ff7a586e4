package dev.muster.runtime.memory;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Memories;
import dev.muster.api.Step;
import dev.muster.api.StepException;
import dev.muster.api.TaskContext;
import dev.muster.schemas.admission.Dispatch;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Secrets;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.BeginReflection;
import dev.muster.schemas.memory.Confirm;
import dev.muster.schemas.memory.Draft;
import dev.muster.schemas.memory.Effect;
import dev.muster.schemas.memory.Evidence;
import dev.muster.schemas.memory.Feedback;
import dev.muster.schemas.memory.Hit;
import dev.muster.schemas.memory.Legs;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.MemoryResult;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.memory.RecallRequest;
import dev.muster.schemas.memory.Recalled;
import dev.muster.schemas.memory.Remember;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import dev.muster.schemas.memory.Writer;
import dev.muster.schemas.memory.WriterRole;
import dev.muster.schemas.request.MemoryCheck;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** One attempt's memory. A write takes its id from its step, so a later attempt repeats nothing. */
public final class TaskMemories implements Memories {
  /** The built-in agent that looks back on a task. */
  public static final String REFLECTION = "muster.reflect";

  /** The labels of a request that name its session and project. Its children get them too. */
  public static final List<String> SCOPE_LABELS = List.of("session", "project");

  private static final int RECALLED_KEPT = 32;
  private static final int LONGEST_ECHO = 1_000;

  /** Builds a command's action inside its step. */
  private interface Action {
    Object build() throws InterruptedException;
  }

  private final TaskContext context;
  private final Dispatch dispatch;
  private final MemoryLink link;
  private final WriterRole role;
  private final Deque<String> recalled = new ArrayDeque<>();

  public TaskMemories(TaskContext context, Dispatch dispatch, MemoryLink link) {
    this.context = context;
    this.dispatch = dispatch;
    this.link = link;
    boolean reflects = dispatch.getRequest().getAgent().equals(REFLECTION);
    WriterRole asRoot = reflects ? WriterRole.CURATOR : WriterRole.LEAD;
    this.role = dispatch.getParentId() == null ? asRoot : WriterRole.CHILD;
  }

  public boolean isLead() {
    return role == WriterRole.LEAD;
  }

  @Override
  public Recalled recall(String query, int top, int tokens) {
    String asked =
        cut(Secrets.redact(cut(query, MemoryCheck.TEXT_CHARS)), MemoryCheck.TEXT_CHARS / 2);
    var request =
        new RecallRequest(user(), asked, scopes(), top, tokens, Legs.BOTH, request().getTaskId());
    JsonNode reply =
        record(
            "memory.recall",
            asked,
            step -> {
              MemoryCheck.check(request);
              return PlainJson.toTree(link.recall(request));
            });
    Recalled answer = PlainJson.fromReply(reply, Recalled.class);
    for (Hit hit : answer.getHits()) {
      if (!recalled.contains(hit.getText())) {
        recalled.addLast(cut(hit.getText(), LONGEST_ECHO));
      }
      if (recalled.size() > RECALLED_KEPT) {
        recalled.removeFirst();
      }
    }
    return answer;
  }

  @Override
  public Evidence evidence(String id) {
    Step.Body read =
        step ->
            link.read(Urls.with(Route.MEMORY_EVIDENCE.path(), "user", user(), "id", id))
                .orElseThrow(
                    () -> new InvalidInputException("There is no evidence " + Spelling.quote(id)));
    return PlainJson.fromReply(record("memory.evidence", id, read), Evidence.class);
  }

  @Override
  public MemoryResult propose(
      String text, MemoryKind kind, ScopeLevel reach, List<String> evidence) {
    String claim = text.strip();
    return command(
        "memory.propose",
        claim,
        () -> {
          Draft draft =
              Draft.newBuilder().setText(claim).setKind(kind).setScope(scope(reach)).build();
          MemoryCheck.check(draft);
          List<Evidence> shown = new ArrayList<>(seen(claim, evidence));
          // A child's goal and messages are its parent's words, and no person's.
          if (role != WriterRole.CHILD) {
            evidenceCollector().told(claim).ifPresent(shown::add);
          }
          draft.setEvidence(shown);
          return new Remember(List.of(draft), List.copyOf(recalled));
        });
  }

  @Override
  public List<Memory> candidates() {
    Step.Body read =
        step ->
            // Siblings do not see each other's work.
            (isLead()
                    ? link.read(
                        Urls.with(Route.MEMORY_REVIEW.path(), "user", user(), "run", runId()))
                    : Optional.<JsonNode>empty())
                .orElse(JsonNodeFactory.instance.objectNode());
    return record("memory.candidates", "", read)
        .path("memories")
        .valueStream()
        .map(memory -> PlainJson.fromReply(memory, Memory.class))
        .filter(memory -> memory.getState() == MemoryState.CANDIDATE)
        .toList();
  }

  @Override
  public MemoryResult confirm(String id, ScopeLevel reach, List<String> evidence) {
    return command(
        "memory.confirm",
        id,
        () -> {
          String claim =
              link.read(
                      Urls.with(Route.MEMORY_HISTORY.path(), "user", user(), "id", id, "limit", 1))
                  .map(page -> page.at("/changes/0/memory/text").asText())
                  .orElse("");
          return new Confirm(
              id, "", scope(reach), false, seen(claim, evidence), List.copyOf(recalled));
        });
  }

  @Override
  public void feedback(String traceId, List<String> adopted, List<String> corrected) {
    command("memory.feedback", traceId, () -> new Feedback(traceId, adopted, corrected));
  }

  /** Has this root task reflected on, by a task of its own, unless reflection is cooling down. */
  public void reflect(boolean compacted) {
    record(
        "memory.reflect",
        compacted ? "after a compaction" : "",
        step -> {
          MemoryResult pass = send(step, new BeginReflection(compacted));
          if (pass.getEffect() == Effect.APPLIED) {
            link.submit(reflection(step, pass.getCode()));
          }
          return PlainJson.toTree(pass);
        });
  }

  /** For a reflection, inside a step: shows the journal of the task that it looks back on. */
  public void readSubject(Consumer<JournalEntry> reader) throws InterruptedException {
    evidenceCollector().readJournal(reader);
  }

  private TaskRequest reflection(Step step, String pass) {
    ObjectNode input =
        JsonNodeFactory.instance
            .objectNode()
            .put("task_id", request().getTaskId())
            .put("agent", request().getAgent())
            .put("goal", cut(Secrets.redact(request().getGoal()), MemoryCheck.TEXT_CHARS))
            .put("pass", pass);
    Map<String, String> labels = new TreeMap<>(request().getLabels());
    labels.keySet().retainAll(SCOPE_LABELS);
    return TaskRequest.newBuilder()
        .setTaskId("reflect-" + Hashes.sha256(step.idempotencyKey()).substring(0, 16))
        .setAgent(REFLECTION)
        .setGoal("Find what is worth remembering from task " + request().getTaskId() + ".")
        .setInput(input.toString())
        .setUser(request().getUser())
        .setLabels(labels)
        .setPriority(-1)
        .build();
  }

  private List<Evidence> seen(String claim, List<String> ids) throws InterruptedException {
    if (ids.size() >= MemoryCheck.EVIDENCE) {
      throw new InvalidInputException("Cite fewer than " + MemoryCheck.EVIDENCE + " steps");
    }
    for (String id : ids) {
      // A reflection cites another task, whose journal is the only check that there is.
      boolean own = context.hasEvidence(id) && id.startsWith(request().getTaskId() + "#");
      if (!own && role != WriterRole.CURATOR) {
        throw new InvalidInputException(Spelling.quote(id) + " is no step or call of this task");
      }
    }
    return evidenceCollector().seen(claim, ids);
  }

  private EvidenceCollector evidenceCollector() {
    return new EvidenceCollector(
        context,
        link,
        subject("task_id", request().getTaskId()),
        subject("goal", request().getGoal()));
  }

  /** A reflection stands in for the task that it looks back on. */
  private String subject(String field, String own) {
    return role == WriterRole.CURATOR ? context.input().path(field).asText() : own;
  }

  private MemoryResult command(String name, String shown, Action action) {
    JsonNode result = record(name, shown, step -> PlainJson.toTree(sendOrRefuse(step, action)));
    return PlainJson.fromReply(result, MemoryResult.class);
  }

  private MemoryResult sendOrRefuse(Step step, Action action) throws InterruptedException {
    try {
      return send(step, action.build());
    } catch (InvalidInputException e) {
      return new MemoryResult(
          Effect.REFUSED, "invalid", String.valueOf(e.getMessage()), "", 0, null);
    }
  }

  private MemoryResult send(Step step, Object action) throws InterruptedException {
    var writer =
        new Writer(
            role,
            request().getAgent(),
            request().getTaskId(),
            runId(),
            scopes(),
            evidenceCollector().accepted());
    var command = new MemoryCommand(Hashes.sha256(step.idempotencyKey()), user(), writer, action);
    MemoryCheck.check(command);
    return link.send(command);
  }

  private JsonNode record(String name, String shown, Step.Body body) {
    return context.record(
        name,
        TextNode.valueOf(Secrets.redact(cut(shown, MemoryCheck.TEXT_CHARS))),
        step -> {
          try {
            return body.run(step);
          } catch (InvalidInputException e) {
            throw new StepException(ErrorClass.BAD_ARGUMENTS, String.valueOf(e.getMessage()));
          }
        });
  }

  private List<Scope> scopes() {
    List<Scope> scopes = new ArrayList<>(List.of(new Scope(ScopeLevel.RUN, runId())));
    for (String label : SCOPE_LABELS) {
      String name = request().getLabels().getOrDefault(label, "");
      if (!name.isBlank()) {
        scopes.add(new Scope(ScopeLevel.valueOf(label.toUpperCase(Locale.ROOT)), name));
      }
    }
    if (role != WriterRole.CHILD) {
      scopes.add(new Scope(ScopeLevel.AGENT, subject("agent", request().getAgent())));
    }
    return scopes;
  }

  private Scope scope(ScopeLevel reach) {
    ScopeLevel level = role == WriterRole.CHILD ? ScopeLevel.RUN : reach;
    return Stream.concat(scopes().stream(), Stream.of(new Scope(ScopeLevel.USER, "")))
        .filter(scope -> scope.getLevel() == level)
        .findFirst()
        .orElseThrow(
            () ->
                new InvalidInputException(
                    "The task has no label '"
                        + level.name().toLowerCase(Locale.ROOT)
                        + "' to name that scope"));
  }

  private TaskRequest request() {
    return dispatch.getRequest();
  }

  private String runId() {
    return Objects.requireNonNullElse(request().getRunId(), request().getTaskId());
  }

  private String user() {
    return Objects.requireNonNullElse(request().getUser(), MemoryCheck.DEFAULT_USER);
  }

  private static String cut(String text, int length) {
    return text.substring(0, Math.min(text.length(), length));
  }
}
