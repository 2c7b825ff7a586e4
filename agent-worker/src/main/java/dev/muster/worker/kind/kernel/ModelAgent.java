package dev.muster.worker.kind.kernel;

import dev.muster.api.Agent;
import dev.muster.api.Outcome;
import dev.muster.api.Step;
import dev.muster.api.TaskContext;
import dev.muster.worker.config.ConfigNode;
import dev.muster.worker.kind.kernel.check.Snapshot;
import dev.muster.worker.model.Fallbacks;
import dev.muster.worker.model.ModelConfig;
import dev.muster.worker.model.Models;
import java.io.IOException;
import java.util.List;
import java.util.SequencedMap;
import java.util.concurrent.Callable;

/** An agent of the kind {@code model}. */
public final class ModelAgent implements Agent {
  /** The name of a task's first step, which records its set-up. */
  public static final String SURVEY_STEP = "survey";

  /** The name of each step that calls the model. */
  public static final String MODEL_STEP = "model";

  private final KernelConfig config;
  private final ModelConfig model;
  private final ConfigNode agents;
  private final Equipment equipment;

  /**
   * Reads and checks an agent's settings.
   *
   * @param own the agent's entry, less the keys that all kinds share
   * @param toolNames the tools that the entry lists
   */
  public ModelAgent(ConfigNode own, ConfigNode root, List<String> toolNames) {
    Models models = new Models(root);
    this.config = new KernelConfig(own, toolNames);
    SequencedMap<String, ModelConfig> chain =
        new Fallbacks(models, root)
            .chainOf(own.get("model").as(String.class, "default"), own.get("model"));
    this.model = chain.firstEntry().getValue();
    this.agents = root.get("agents");
    this.equipment =
        new Equipment(
            chain.values().stream().map(each -> ModelEntry.of(each, models.connect(each))).toList(),
            config::check,
            (hash, prompt) -> {});
  }

  /** Refuses a cost cap that a fallback could not be held to, before an outage shows it. */
  public void checkCostCap(ConfigNode cap) {
    for (ModelEntry fallback : equipment.models().stream().skip(1).toList()) {
      if (cap.isPresent() && fallback.limits().price() == null) {
        throw cap.error(
            "the fallback model '"
                + fallback.limits().name()
                + "' has no price to count against this cap");
      }
    }
  }

  @Override
  public Outcome run(TaskContext context) {
    return run(context, () -> survey(context), equipment);
  }

  static Outcome run(TaskContext context, Callable<Setup> survey, Equipment equipment) {
    Step.Body record =
        step -> {
          Setup found = survey.call();
          equipment
              .models()
              .forEach(each -> each.limits().requirePriceFor(context.remaining().getCostMicros()));
          return Json.write(found);
        };
    Setup setup = Json.read(context.record(SURVEY_STEP, record), Setup.class);
    return new Outcome.Reported(new Kernel(context, setup, equipment).run());
  }

  boolean isReflectedOn() {
    return config.isReflectedOn();
  }

  Equipment equipment() {
    return equipment;
  }

  Setup survey(TaskContext context) throws IOException {
    List<Setup.Delegate> delegates =
        context.children().agents().stream()
            .map(
                name ->
                    new Setup.Delegate(name, agents.get(name).get("description").json().asText("")))
            .toList();
    String baseline =
        config.watchesFiles() ? Snapshot.of(context.workspace()).saveTo(context.artifacts()) : null;
    boolean isDelegate =
        agents.entries().values().stream()
            .anyMatch(
                agent -> agent.get("delegates").texts().contains(context.request().getAgent()));
    return config.setup(
        model, context, delegates, baseline, isDelegate, equipment.calibration().scale());
  }
}
