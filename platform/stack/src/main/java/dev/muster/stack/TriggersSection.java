package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.topics.Namespace;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.config.TriggersConfig;
import dev.muster.trigger.service.TriggerService;
import java.util.Collection;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The {@code triggers} section of muster.yaml, checked and ready for the triggers service. */
public final class TriggersSection {
  private final List<Trigger> triggers;

  /** Throws for a section that is not valid. */
  public TriggersSection(@Nullable ConfigNode project, Namespace namespace) {
    this.triggers = project == null ? List.of() : TriggersConfig.read(project, namespace);
    triggers.forEach(TriggersConfig::checkSecrets);
  }

  /** Checks the triggers of each edit, and has {@code apply} take them up. */
  public static ConfigWatch.Follower follower(
      Namespace namespace, Consumer<TriggersSection> apply) {
    return new ConfigWatch.Follower() {
      @Override
      public List<String> sections() {
        return List.of("triggers");
      }

      @Override
      public ConfigWatch.Change prepare(ConfigNode edited) {
        var next = new TriggersSection(edited, namespace);
        return () -> apply.accept(next);
      }
    };
  }

  /** A sentence for each trigger whose agent is not among these. */
  public List<String> lackingAgents(Collection<String> agents) {
    return triggers.stream()
        .filter(trigger -> !agents.contains(trigger.task().getAgent()))
        .map(
            trigger ->
                "triggers.%s.task: %s"
                    .formatted(
                        trigger.name(),
                        Spelling.unknown("agent", trigger.task().getAgent(), agents)))
        .toList();
  }

  /** Makes these the triggers that a local stack runs, and creates the topics that they name. */
  public void apply(LocalStack stack) {
    stack.services().bean(TriggerService.class).createTopics(triggers);
    apply(stack.services());
  }

  /** Makes these the triggers that the process runs. */
  public void apply(Services services) {
    services.bean(TriggerService.class).apply(triggers);
  }
}
