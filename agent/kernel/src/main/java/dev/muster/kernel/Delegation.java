package dev.muster.kernel;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonMerge;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.TaskContext;
import dev.muster.api.ToolResult;
import dev.muster.kernel.ChildTracker.Child;
import dev.muster.kernel.ChildTracker.OpenGap;
import dev.muster.kernel.OwnTool.Answer;
import dev.muster.kernel.OwnTool.Use;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Budget;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskError;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;

/** The tools with which a lead hands out work, reads reports and follows up on gaps. */
final class Delegation implements Toolkit {
  private static final int LEAST_REPORT_TOKENS = 150;

  private final TaskContext context;
  private final Setup setup;
  private final TaskState state;
  private final int resultTokens;
  @JsonMerge private final ChildTracker childTracker = new ChildTracker();
  private final Set<String> outputs = new HashSet<>();

  Delegation(TaskContext context, Setup setup, TaskState state, int resultTokens) {
    this.context = context;
    this.setup = setup;
    this.state = state;
    this.resultTokens = resultTokens;
  }

  @Override
  public List<OwnTool> tools() {
    OwnTool delegate = OwnTool.named("delegate", Use.ACTS, CallRefusal.onError(this::delegate));
    String agents =
        setup.delegates().stream()
            .map(
                agent ->
                    "\n- "
                        + agent.name()
                        + (agent.description().isBlank() ? "" : ": " + agent.description()))
            .collect(joining());
    return List.of(
        delegate.describedAs(delegate.function().description() + " The agents:" + agents),
        OwnTool.named(
            "await_children", Use.WAITS, arguments -> await(arguments.path("any").asBoolean())),
        OwnTool.named("follow_up", Use.ACTS, CallRefusal.onError(this::followUp)));
  }

  private Answer delegate(JsonNode arguments) {
    List<Child> started = spawn(contracts(arguments), List.of());
    String text = "Started " + started.stream().map(Child::describe).collect(joining(", ")) + ".";
    return new Answer(
        arguments.path("wait").asBoolean(true) ? text + "\n\n" + await(false).text() : text, true);
  }

  private static List<TaskRequest> contracts(JsonNode arguments) {
    return arguments
        .path("tasks")
        .valueStream()
        .map(
            task ->
                PlainJson.fromTree(
                    task.<ObjectNode>deepCopy().put("task_id", ""), TaskRequest.class))
        .toList();
  }

  private List<Child> spawn(List<TaskRequest> contracts, List<OpenGap> closes) {
    childTracker.requireNew(contracts);
    List<String> ids = context.children().spawn(contracts);
    return IntStream.range(0, ids.size())
        .mapToObj(i -> childTracker.add(ids.get(i), contracts.get(i), closes))
        .toList();
  }

  private Answer await(boolean any) {
    if (childTracker.live().isEmpty()) {
      throw new CallRefusal("No child is running.");
    }
    int findingsBefore = state.findings.version();
    List<Report> reports = any ? context.children().awaitAny() : context.children().awaitAll();
    int tokens = Math.max(LEAST_REPORT_TOKENS, 2 * resultTokens / Math.max(1, reports.size()));
    boolean news = false;
    List<String> parts = new ArrayList<>();
    for (Report report : reports) {
      Child child = childTracker.ended(report);
      parts.add(read(child, report).show(Math.min(tokens, resultTokens)));
      boolean newOutput = report.getOutput() != null && outputs.add(report.getOutput());
      news |= newOutput || child.closes.isEmpty() || report.getStatus() == Status.SUCCEEDED;
    }
    parts.add(childTracker.standing().orElseThrow());
    return new Answer(
        String.join("\n\n", parts), news || state.findings.version() > findingsBefore);
  }

  /** Makes a report citable, and its facts the lead's own findings. */
  private Archive.Entry read(Child child, Report report) {
    List<String> lines = new ArrayList<>();
    state.findings.adopt(report.getFacts()).forEach(fact -> lines.add(Findings.line(fact)));
    report.getHypotheses().forEach(text -> lines.add("Hypothesis: " + text));
    report.getUnknowns().forEach(text -> lines.add("Unknown: " + text));
    String output =
        report.getOutput() == null ? "" : Json.show(PlainJson.parse(report.getOutput()));
    if (!output.isEmpty() && !output.equals(report.getSummary())) {
      lines.add("Output: " + output);
    }
    String summary =
        child.describe()
            + " ended "
            + report.getStatus()
            + ", "
            + report.getReason()
            + ": "
            + report.getSummary();
    ToolResult result =
        ToolResult.of(summary, TextNode.valueOf(String.join("\n", lines)))
            .withEvidenceId(report.getTaskId())
            .withSource("task " + report.getTaskId());
    return state.archive.add(
        Archive.Entry.of("report of " + child.label, Json.object(), "", result, false)
            .labelled(child.label));
  }

  private Answer followUp(JsonNode arguments) {
    OpenGap openGap = childTracker.open(arguments.path("gap").asText());
    String action = arguments.path("action").asText();
    if (action.equals("deliver")) {
      openGap.delivered = true;
      return new Answer(openGap.label + " will be named in your report.", true);
    }
    String closesWhen = arguments.path("closes_when").asText("").strip();
    if (closesWhen.isEmpty()) {
      throw new CallRefusal("Say in closes_when what would close the gap.");
    }
    ChildTracker.requireWorthFollowing(openGap);
    Child last =
        openGap.closers.stream()
            .filter(child -> requireNonNull(child.report).getStatus() != Status.SUCCEEDED)
            .findFirst()
            .orElse(openGap.child);
    switch (action) {
      case "retry" -> retry(last);
      case "resume" -> resume(last, arguments, closesWhen);
      default -> replace(openGap, contracts(arguments), closesWhen, action.equals("narrow"));
    }
    return await(false);
  }

  private void retry(Child child) {
    Report report = endedReport(child);
    TaskError error = report.getError();
    boolean passing =
        report.getReason() == Reason.WORKER_LOST
            || report.getReason() == Reason.TIMED_OUT
            || (error != null && error.getKind() == ErrorClass.TRANSIENT);
    if (!passing) {
      throw new CallRefusal(
          child.label
              + " did not fail in passing, so it would end the same way. Resume, narrow, replan or deliver.");
    }
    List<OpenGap> gaps = childTracker.gapsOf(child);
    ChildTracker.assign(
        gaps, child, childTracker.add(context.children().retry(child.id), child.contract, gaps));
  }

  private void resume(Child child, JsonNode arguments, String closesWhen) {
    endedReport(child);
    Budget budget =
        arguments.has("budget") ? PlainJson.fromTree(arguments.path("budget"), Budget.class) : null;
    context
        .children()
        .resume(
            child.id,
            budget,
            (arguments.path("message").asText("") + " Needed: " + closesWhen).strip());
    child.closes = childTracker.gapsOf(child);
    child.report = null;
    ChildTracker.assign(child.closes, child, child);
  }

  private static Report endedReport(Child child) {
    if (child.report == null) {
      throw new CallRefusal(child.label + " is still running.");
    }
    return child.report;
  }

  private void replace(
      OpenGap openGap, List<TaskRequest> contracts, String closesWhen, boolean single) {
    if (contracts.isEmpty() || (single && contracts.size() > 1)) {
      throw new CallRefusal(
          single ? "To narrow, give exactly one task." : "To replan, give the new tasks.");
    }
    contracts.forEach(
        contract -> contract.setStopWhen(requireNonNullElse(contract.getStopWhen(), closesWhen)));
    openGap.assign(spawn(contracts, List.of(openGap)));
  }

  @Override
  public Optional<String> pinned() {
    return childTracker.standing();
  }

  @Override
  public Optional<String> beforeReport() {
    return childTracker.live().isEmpty()
        ? Optional.empty()
        : Optional.of(
            "Children were still running. Read this, then report again.\n\n" + await(false).text());
  }

  @Override
  public List<Gap> gaps() {
    return childTracker.gaps();
  }
}
