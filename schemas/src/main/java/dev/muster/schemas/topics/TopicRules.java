package dev.muster.schemas.topics;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.DELETE_RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_MESSAGE_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG;

import dev.muster.schemas.common.Limits;
import dev.muster.schemas.topics.Topic.Trait;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** What must be true of an existing topic. Anything else about it is its operator's choice. */
final class TopicRules {
  /** A topic as the cluster describes it. */
  record Found(int partitions, int replicas, Map<String, String> settings) {}

  private TopicRules() {}

  /** One sentence for each thing that will not do about the topics that exist. */
  static List<String> problems(Namespace namespace, Map<String, Found> topics, Duration least) {
    List<String> problems = new ArrayList<>();
    for (Topic<?> topic : Topic.all()) {
      String name = namespace.topic(topic);
      Found found = topics.get(name);
      if (found != null) {
        problems(topic, found.partitions(), found.settings(), least)
            .forEach(problem -> problems.add(name + " " + problem));
      }
    }
    for (Changelog log : Changelog.values()) {
      String name = log.topic(namespace);
      Found found = topics.get(name);
      if (found != null) {
        Found input = topics.getOrDefault(namespace.topic(log.input()), found);
        changelogProblems(found, input).forEach(problem -> problems.add(name + " " + problem));
      }
    }
    problems.sort(null);
    return problems;
  }

  /** What works, and can lose acknowledged records. Topics with the same risk share a sentence. */
  static List<String> risks(Map<String, Found> topics) {
    Map<String, List<String>> byRisk = new TreeMap<>();
    new TreeMap<>(topics)
        .forEach(
            (name, found) ->
                risksOf(found)
                    .forEach(
                        risk -> byRisk.computeIfAbsent(risk, key -> new ArrayList<>()).add(name)));
    List<String> risks = new ArrayList<>();
    byRisk.forEach(
        (risk, names) ->
            risks.add(
                risk + ": " + (names.size() == topics.size() ? "all" : String.join(", ", names))));
    return risks;
  }

  private static List<String> risksOf(Found found) {
    Map<String, String> settings = found.settings();
    List<String> risks = new ArrayList<>();
    if (found.replicas() == 1) {
      risks.add("one replica, so a lost disk loses the records");
    } else if ("1".equals(settings.get(MIN_IN_SYNC_REPLICAS_CONFIG))) {
      risks.add("min.insync.replicas=1, so one broker alone may acknowledge a write");
    }
    if ("true".equals(settings.get(UNCLEAN_LEADER_ELECTION_ENABLE_CONFIG))) {
      risks.add("unclean.leader.election.enable=true, so a replica that lags may take over");
    }
    if (!settings.getOrDefault(RETENTION_BYTES_CONFIG, "-1").equals("-1")
        && settings.getOrDefault(CLEANUP_POLICY_CONFIG, "").contains("delete")) {
      risks.add("retention.bytes is set, so records may go before they are read");
    }
    return risks;
  }

  private static List<String> changelogProblems(Found log, Found input) {
    List<String> problems = new ArrayList<>();
    if (log.partitions() != input.partitions()) {
      problems.add(
          "has %d partitions, but needs the %d of the topic that its service reads"
              .formatted(log.partitions(), input.partitions()));
    }
    String policy = log.settings().getOrDefault(CLEANUP_POLICY_CONFIG, "compact");
    if (!policy.equals("compact")) {
      problems.add("has cleanup.policy=" + policy + ", but needs compact, because it holds state");
    }
    String kept = log.settings().get(DELETE_RETENTION_MS_CONFIG);
    long needed = Changelog.DELETIONS_KEPT.toMillis();
    if (kept != null && Long.parseLong(kept) < needed) {
      problems.add(
          "has delete.retention.ms=%s, but needs at least %s, or deleted rows can come back"
              .formatted(kept, needed));
    }
    String largest = log.settings().get(MAX_MESSAGE_BYTES_CONFIG);
    if (largest != null && Long.parseLong(largest) < Limits.RECORD_BYTES) {
      problems.add(
          "has max.message.bytes=" + largest + ", but needs at least " + Limits.RECORD_BYTES);
    }
    return problems;
  }

  static List<String> problems(
      Topic<?> topic, int partitions, Map<String, String> actual, Duration least) {
    List<String> problems = new ArrayList<>();
    if (topic.is(Trait.ORDERED) && partitions != 1) {
      problems.add("has " + partitions + " partitions, but needs exactly 1 to keep its order");
    }
    actual.forEach(
        (key, value) -> {
          String needed = needed(topic, key, value, least.toMillis());
          if (!needed.isEmpty()) {
            problems.add("has " + key + "=" + value + ", but needs " + needed);
          }
        });
    problems.sort(null);
    return problems;
  }

  /** What the setting should be, or nothing if its value will do. */
  private static String needed(Topic<?> topic, String key, String value, long leastMs) {
    return switch (key) {
      case CLEANUP_POLICY_CONFIG -> {
        if (topic.is(Trait.COMPACTED)) {
          yield value.equals("compact") ? "" : "compact, because it holds state";
        }
        yield value.contains("compact") ? "delete, because records share keys" : "";
      }
      case MESSAGE_TIMESTAMP_TYPE_CONFIG ->
          topic.is(Trait.BROKER_TIME) && !value.equals("LogAppendTime")
              ? "LogAppendTime, because decisions use the broker's time"
              : "";
      case MAX_MESSAGE_BYTES_CONFIG ->
          Long.parseLong(value) < Limits.RECORD_BYTES ? "at least " + Limits.RECORD_BYTES : "";
      case RETENTION_MS_CONFIG ->
          !topic.is(Trait.LIVE) && Long.parseLong(value) >= 0 && Long.parseLong(value) < leastMs
              ? "-1 or at least " + leastMs + ", so that a service that is down loses nothing"
              : "";
      default -> "";
    };
  }
}
