package dev.muster.kernel;

import dev.muster.schemas.task.Gap;
import java.util.List;
import java.util.Optional;

/**
 * A group of tools that the kernel runs itself, with the state behind them. One instance serves one
 * run of one task, and all that it learns from outside must come through journalled steps.
 */
interface Toolkit {
  List<OwnTool> tools();

  /** Looks around before the first model call. The text stays in every context of the task. */
  default Optional<String> survey() {
    return Optional.empty();
  }

  /**
   * Something new for the model.
   *
   * @param retracts whether it must also stop seeing what it was shown before, which takes a new
   *     segment
   */
  record Update(String text, boolean retracts) {}

  /** Called before each working call of the model. */
  default Optional<Update> beforeCall() {
    return Optional.empty();
  }

  /** Called each time that the task has come to an end, before its report is made. */
  default void afterEnd(boolean compacted) {}

  /** What the model must still know after a compaction. */
  default Optional<String> pinned() {
    return Optional.empty();
  }

  /** Called when the model wants to end the task. Any text goes to it, and it works on. */
  default Optional<String> beforeReport() {
    return Optional.empty();
  }

  /** What is missing as the task ends, whatever the model says. */
  default List<Gap> gaps() {
    return List.of();
  }
}
