package dev.muster.schemas.topics;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import dev.muster.schemas.common.Limits;
import dev.muster.schemas.topics.Topic.Trait;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** What must be true of an existing topic. Anything else about it is its operator's choice. */
final class TopicRules {
  private TopicRules() {}

  static List<String> problems(Topic<?> topic, int partitions, Map<String, String> actual) {
    List<String> problems = new ArrayList<>();
    if (topic.is(Trait.ORDERED) && partitions != 1) {
      problems.add("has " + partitions + " partitions, but needs exactly 1 to keep its order");
    }
    actual.forEach(
        (key, value) -> {
          String needed = needed(topic, key, value);
          if (!needed.isEmpty()) {
            problems.add("has " + key + "=" + value + ", but needs " + needed);
          }
        });
    problems.sort(null);
    return problems;
  }

  /** What the setting should be, or nothing if its value will do. */
  private static String needed(Topic<?> topic, String key, String value) {
    long week = Topic.RETENTION.toMillis();
    return switch (key) {
      case CLEANUP_POLICY_CONFIG ->
          value.contains("compact") ? "delete, because records share keys" : "";
      case MESSAGE_TIMESTAMP_TYPE_CONFIG ->
          topic.is(Trait.BROKER_TIME) && !value.equals("LogAppendTime")
              ? "LogAppendTime, because decisions use the broker's time"
              : "";
      case MAX_MESSAGE_BYTES_CONFIG ->
          Long.parseLong(value) < Limits.RECORD_BYTES ? "at least " + Limits.RECORD_BYTES : "";
      case RETENTION_MS_CONFIG ->
          Long.parseLong(value) >= 0 && Long.parseLong(value) < week
              ? "-1 or at least " + week + ", which is as long as a run is remembered"
              : "";
      default -> "";
    };
  }
}
