package dev.muster.trigger.config;

import dev.muster.config.ConfigNode;

/** Holds the names of users' topics to Kafka's rule. */
final class TopicNames {
  private TopicNames() {}

  static String read(ConfigNode node) {
    String name = node.as(String.class);
    if (!name.matches("(?!\\.\\.?$)[A-Za-z0-9._-]{1,249}")) {
      throw node.error("a topic's name has 1 to 249 letters, digits, '.', '_' and '-'");
    }
    return name;
  }
}
