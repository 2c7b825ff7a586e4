package dev.muster.trigger.config;

import dev.muster.config.ConfigNode;
import dev.muster.trigger.webhook.HookTarget;
import java.util.List;

/** Where a trigger's results go. */
public sealed interface SinkConfig {
  record ToTopic(String topic, RecordFormat format) implements SinkConfig {
    static ToTopic read(ConfigNode node) {
      node.allowOnly(List.of("topic", "format"));
      return new ToTopic(
          TopicNames.read(node.get("topic")),
          node.get("format").as(RecordFormat.class, RecordFormat.JSON));
    }
  }

  record ToWebhook(HookTarget target) implements SinkConfig {
    static ToWebhook read(ConfigNode node) {
      node.allowOnly(List.of("webhook", "secret_env"));
      return new ToWebhook(HookTarget.read(node));
    }
  }
}
