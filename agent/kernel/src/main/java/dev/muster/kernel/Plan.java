package dev.muster.kernel;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.annotation.JsonProperty;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The steps of a task and the cursor among them. With no steps, the goal is the only one. */
final class Plan {
  /**
   * One step.
   *
   * @param tools the only tools that it may use; null for all
   * @param checks the checks that must pass when it ends
   */
  record Step(
      @JsonProperty("do") String instruction, @Nullable List<String> tools, List<String> checks) {
    Step {
      if (instruction == null || instruction.isBlank()) {
        throw new IllegalArgumentException("a step needs 'do': what to do, in words");
      }
      checks = requireNonNullElse(checks, List.of());
    }

    Step(String instruction) {
      this(instruction, null, List.of());
    }
  }

  private static final Step WHOLE_GOAL = new Step("the goal");

  private List<Step> steps;
  private int cursor;
  private boolean wanted;

  Plan(List<Step> fixed, boolean wanted) {
    this.steps = new ArrayList<>(fixed);
    this.wanted = wanted;
  }

  /** Whether the model has yet to say how it will go on. */
  boolean isWanted() {
    return wanted;
  }

  void askAgain() {
    wanted = true;
  }

  /** Replaces the steps that are not done. */
  void continueWith(List<String> instructions) {
    steps.subList(cursor, steps.size()).clear();
    instructions.forEach(instruction -> steps.add(new Step(instruction)));
    wanted = false;
  }

  Step current() {
    return steps.isEmpty() ? WHOLE_GOAL : steps.get(cursor);
  }

  boolean onLastStep() {
    return !wanted && cursor >= steps.size() - 1;
  }

  String position() {
    return "step " + (cursor + 1);
  }

  void advance() {
    cursor++;
  }

  List<Step> unfinished() {
    return steps.isEmpty() ? List.of(WHOLE_GOAL) : steps.subList(cursor, steps.size());
  }

  /** What to do now, for the model; nothing if the goal says it all. */
  Optional<String> directions() {
    if (wanted) {
      return Optional.of(PromptTexts.get("plan_wanted"));
    }
    if (steps.isEmpty()) {
      return Optional.empty();
    }
    String list =
        IntStream.range(0, steps.size())
            .mapToObj(
                i ->
                    (i + 1)
                        + ". "
                        + steps.get(i).instruction()
                        + (i < cursor ? PromptTexts.get("step_done") : ""))
            .collect(joining("\n"));
    String tools =
        current().tools() == null ? "" : PromptTexts.get("step_tools", current().tools());
    String end = onLastStep() ? PromptTexts.get("last_step") : PromptTexts.get("other_step");
    return Optional.of(PromptTexts.get("plan", list, cursor + 1, tools, end));
  }
}
