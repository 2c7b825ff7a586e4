package dev.muster.kernel;

import dev.muster.api.Prompt;
import dev.muster.api.Tool;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * The live things that a task works with. A replay uses none of them.
 *
 * @param models the agent's model, then its fallbacks
 * @param checks gives the tool that runs a check, by the check's name
 * @param contexts is shown each context, with its hash, before the call
 * @param calibration is shown the provider's count of each task's first prompt
 * @param guard makes a check fail if the project's files have changed
 */
record Dependencies(
    List<ModelEntry> models,
    Function<String, Tool> checks,
    BiConsumer<String, Prompt> contexts,
    Calibration calibration,
    UnaryOperator<Tool> guard) {
  Dependencies(
      List<ModelEntry> models, Function<String, Tool> checks, BiConsumer<String, Prompt> contexts) {
    this(models, checks, contexts, new Calibration(), UnaryOperator.identity());
  }

  Dependencies guardedBy(UnaryOperator<Tool> other) {
    return new Dependencies(models, checks, contexts, calibration, other);
  }
}
