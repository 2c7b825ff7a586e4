package dev.muster.kernel;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.TaskContext;
import dev.muster.kernel.OwnTool.Answer;
import dev.muster.kernel.OwnTool.Use;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** The tools with which a model reports, takes notes, plans and asks. */
final class CoreTools implements Toolkit {
  private static final List<String> SCRATCH_LISTS = List.of("known", "todo", "ruled_out");

  private final TaskContext context;
  private final Setup setup;
  private final TaskState state;

  CoreTools(TaskContext context, Setup setup, TaskState state) {
    this.context = context;
    this.setup = setup;
    this.state = state;
  }

  @Override
  public List<OwnTool> tools() {
    List<OwnTool> tools =
        new ArrayList<>(List.of(OwnTool.named("report", Use.RECORDS, this::report)));
    if (setup.canAct()) {
      tools.add(OwnTool.named("note", Use.RECORDS, this::note));
    }
    if (setup.ownPlan()) {
      tools.add(OwnTool.named("set_plan", Use.READS, this::setPlan));
    }
    if (setup.ask()) {
      tools.add(OwnTool.named("ask_person", Use.ACTS, this::ask));
    }
    return tools;
  }

  private Answer report(JsonNode arguments) {
    JsonNode output = arguments.path("output");
    Claim claim =
        Claim.ofReport(arguments, setup.isFirstFormat() ? output : state.schemas.read(output));
    if (claim.status() == Status.SUCCEEDED && !state.plan.onLastStep() && state.halt == null) {
      throw new CallRefusal("The plan is not finished. " + state.plan.directions().orElse(""));
    }
    state.claim = claim;
    return new Answer("Received.", true);
  }

  private Answer note(JsonNode arguments) {
    int before = state.findings.version();
    for (String list : SCRATCH_LISTS) {
      if (arguments.has(list)) {
        state.scratch.put(list, Json.strings(arguments.path(list)));
      }
    }
    String ids =
        arguments
            .path("facts")
            .valueStream()
            .map(fact -> " " + state.findings.state(fact).getId())
            .collect(joining());
    return new Answer("Noted" + ids + ".", state.findings.version() > before);
  }

  private Answer setPlan(JsonNode arguments) {
    if (!state.plan.isWanted()) {
      throw new CallRefusal("The plan stands until a step fails.");
    }
    state.plan.continueWith(Json.strings(arguments.path("steps")));
    return new Answer(state.plan.directions().orElseThrow(), true);
  }

  private Answer ask(JsonNode arguments) {
    String question = arguments.path("question").asText();
    String answer = context.ask(question);
    state.messages.add("Asked \"" + question + "\", a person answered: " + answer);
    return new Answer(answer, true);
  }

  @Override
  public Optional<String> pinned() {
    List<String> parts = new ArrayList<>(state.messages);
    state.plan.directions().ifPresent(parts::add);
    return parts.isEmpty() ? Optional.empty() : Optional.of(String.join("\n", parts));
  }

  @Override
  public List<Gap> gaps() {
    return List.copyOf(state.gaps.values());
  }
}
