package dev.muster.worker.kind.kernel;

import dev.muster.api.Tool;
import dev.muster.worker.model.Model;
import dev.muster.worker.model.Prompt;
import java.util.function.BiConsumer;
import java.util.function.Function;

/**
 * The live things that a task works with. A replay uses none of them.
 *
 * @param checks gives the tool that runs a check, by the check's name
 * @param contexts is shown each context, with its hash, before the call
 * @param calibration is shown the provider's count of each task's first prompt
 */
record Equipment(
    Model model,
    Function<String, Tool> checks,
    BiConsumer<String, Prompt> contexts,
    Calibration calibration) {
  Equipment(Model model, Function<String, Tool> checks, BiConsumer<String, Prompt> contexts) {
    this(model, checks, contexts, new Calibration());
  }
}
