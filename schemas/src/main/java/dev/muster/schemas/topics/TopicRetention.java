package dev.muster.schemas.topics;

import static org.apache.kafka.common.config.TopicConfig.DELETE_RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_MS_CONFIG;

import dev.muster.schemas.common.Limits;
import dev.muster.schemas.topics.TopicRules.Found;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/** Sets how long a namespace's topics keep their records, and says when those will have gone. */
public final class TopicRetention {
  /**
   * A service writes to its changelog at least this often. Compaction leaves the newest segment
   * alone, and only a write starts another.
   */
  public static final Duration CHANGELOG_WRITES = Duration.ofHours(1);

  /** A broker looks for old segments every five minutes, and removes a file a minute later. */
  private static final Duration BROKER_DELAY = Duration.ofMinutes(10);

  private static final String NO_LIMIT = "-1";

  /** Earlier releases created these without a limit, so there that is no choice of an operator. */
  private static final Set<Topic<?>> ONCE_UNLIMITED =
      Set.of(Topic.ADMISSION, Topic.DECISIONS, Topic.LEDGER_COMMANDS, Topic.LEDGER_CHANGES);

  private final Connection connection;

  public TopicRetention(Connection connection) {
    this.connection = connection;
  }

  /** By topic, changelogs included: the settings that follow from a retention. */
  public static Map<String, Map<String, String>> settings(Namespace namespace, Duration retention) {
    Map<String, Map<String, String>> settings = new TreeMap<>();
    Topic.all().forEach(t -> settings.put(namespace.topic(t), t.timeSettings(retention)));
    long lagMs = Math.min(retention.toMillis(), Topic.RETENTION.toMillis());
    for (Changelog log : Changelog.values()) {
      settings.put(
          log.topic(namespace), Map.of(MAX_COMPACTION_LAG_MS_CONFIG, String.valueOf(lagMs)));
    }
    return settings;
  }

  /**
   * Gives the topics that exist the settings of a retention. Without one they get the default's,
   * except that a topic which an operator has given longer keeps that.
   *
   * @param warn is told of each setting that the topics do without, for now or for good
   * @return what was changed, by topic
   */
  public Map<String, Map<String, String>> apply(
      Optional<Duration> retention, Consumer<String> warn) {
    try (Admin admin = connection.admin()) {
      Map<String, Found> topics = find(admin);
      boolean unread = isHistoryUnread(admin, topics);
      if (unread) {
        warn.accept(
            "The topics that had no time limit get one only after a gateway of this version has"
                + " read their history. On a cluster, run 'muster topics apply' again then.");
      }
      var changes = changes(connection.namespace(), topics, retention, unread);
      alter(admin, changes, RETENTION_MS_CONFIG);
      for (String key : List.of(SEGMENT_MS_CONFIG, MAX_COMPACTION_LAG_MS_CONFIG)) {
        try {
          alter(admin, changes, key);
        } catch (TopicSetupException e) {
          warn.accept("Old records may stay longer: " + e.getMessage());
          changes.values().forEach(changed -> changed.remove(key));
        }
      }
      changes.values().removeIf(Map::isEmpty);
      return changes;
    }
  }

  /**
   * By topic, from its real settings: when a record that was written at that time, or that a
   * changelog deleted then, will have left the brokers' disks. Empty if there is no limit. It
   * presumes that the brokers and the services run.
   */
  public Map<String, Optional<Instant>> goneBy(Instant writtenAt) {
    try (Admin admin = connection.admin()) {
      Map<String, Optional<Instant>> times = new TreeMap<>();
      find(admin)
          .forEach((name, found) -> times.put(name, stay(found.settings()).map(writtenAt::plus)));
      return times;
    }
  }

  /** Whether {@link #apply} would leave the topics that have no limit as they are, for now. */
  public boolean isHistoryUnread() {
    try (Admin admin = connection.admin()) {
      return isHistoryUnread(admin, find(admin));
    }
  }

  /**
   * Only an earlier release's decisions tell whose its ledger cells are. A gateway's first record
   * in the erasures topic says that it has passed that on.
   */
  private boolean isHistoryUnread(Admin admin, Map<String, Found> topics) {
    Found decisions = topics.get(connection.name(Topic.DECISIONS));
    if (decisions == null || span(decisions.settings(), RETENTION_MS_CONFIG).isPresent()) {
      return false;
    }
    var erasures = new TopicPartition(connection.name(Topic.ERASURES), 0);
    var end = admin.listOffsets(Map.of(erasures, OffsetSpec.latest())).partitionResult(erasures);
    return TopicSetup.await(end, "find the end of " + erasures.topic()).offset() == 0;
  }

  static Map<String, Map<String, String>> changes(
      Namespace namespace,
      Map<String, Found> topics,
      Optional<Duration> retention,
      boolean historyUnread) {
    Map<String, Map<String, String>> changes = new TreeMap<>();
    settings(namespace, retention.orElse(Limits.DEFAULT_RETENTION))
        .forEach(
            (name, wanted) -> {
              Found found = topics.get(name);
              if (found != null) {
                var changed = new TreeMap<>(wanted);
                changed.entrySet().removeAll(found.settings().entrySet());
                if ((retention.isEmpty() && wasRaised(name, found, changed))
                    || (historyUnread && hasOldDefault(name, found))) {
                  changed.remove(RETENTION_MS_CONFIG);
                }
                changes.put(name, changed);
              }
            });
    return changes;
  }

  /** The longest that a record stays in a topic with these settings. */
  static Optional<Duration> stay(Map<String, String> settings) {
    List<Optional<Duration>> parts = new ArrayList<>(List.of(Optional.of(BROKER_DELAY)));
    if (settings.getOrDefault("cleanup.policy", "").contains("compact")) {
      // One pass removes the value, and a later one the record of its deletion, which has its key.
      Optional<Duration> pass =
          span(settings, MAX_COMPACTION_LAG_MS_CONFIG).map(CHANGELOG_WRITES::plus);
      parts.addAll(List.of(pass, span(settings, DELETE_RETENTION_MS_CONFIG), pass));
    } else {
      parts.addAll(List.of(span(settings, SEGMENT_MS_CONFIG), span(settings, RETENTION_MS_CONFIG)));
    }
    return parts.contains(Optional.<Duration>empty())
        ? Optional.empty()
        : parts.stream().flatMap(Optional::stream).reduce(Duration::plus);
  }

  private static Optional<Duration> span(Map<String, String> settings, String key) {
    long millis = Long.parseLong(settings.getOrDefault(key, NO_LIMIT));
    return millis < 0 || millis == Long.MAX_VALUE
        ? Optional.empty()
        : Optional.of(Duration.ofMillis(millis));
  }

  private static boolean wasRaised(String name, Found found, Map<String, String> changed) {
    Optional<Duration> wanted = span(changed, RETENTION_MS_CONFIG);
    return wanted.isPresent()
        && span(found.settings(), RETENTION_MS_CONFIG)
            .map(actual -> actual.compareTo(wanted.get()) > 0)
            .orElseGet(() -> !hasOldDefault(name, found));
  }

  private static boolean hasOldDefault(String name, Found found) {
    return span(found.settings(), RETENTION_MS_CONFIG).isEmpty()
        && ONCE_UNLIMITED.stream().anyMatch(topic -> name.endsWith("." + topic));
  }

  private Map<String, Found> find(Admin admin) {
    return new TopicSetup(connection).find(admin);
  }

  private static void alter(Admin admin, Map<String, Map<String, String>> changes, String key) {
    Map<ConfigResource, Collection<AlterConfigOp>> requests = new HashMap<>();
    changes.forEach(
        (name, changed) -> {
          if (changed.containsKey(key)) {
            var entry = new ConfigEntry(key, changed.get(key));
            requests.put(
                TopicSetup.resource(name),
                List.of(new AlterConfigOp(entry, AlterConfigOp.OpType.SET)));
          }
        });
    TopicSetup.await(admin.incrementalAlterConfigs(requests).all(), "set " + key);
  }
}
