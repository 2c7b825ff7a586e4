package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.topics.Namespace;
import dev.muster.trigger.config.Destination;
import dev.muster.trigger.config.SinkConfig;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.config.TriggersConfig;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The user's own topics that triggers read and write. */
public record TriggerTopics(List<String> sources, List<String> sinks) {
  /** It needs none of the triggers' secrets. */
  public static TriggerTopics read(@Nullable ConfigNode project, Namespace namespace) {
    var topics = new TriggerTopics(new ArrayList<>(), new ArrayList<>());
    if (project != null) {
      TriggersConfig.read(project, namespace).forEach(topics::add);
    }
    return topics;
  }

  private void add(Trigger trigger) {
    if (trigger.source() instanceof SourceConfig.FromTopic from) {
      sources.add(from.topic());
    }
    Destination to = trigger.to();
    if (to != null && to.sink() instanceof SinkConfig.ToTopic sink) {
      sinks.add(sink.topic());
    }
  }
}
