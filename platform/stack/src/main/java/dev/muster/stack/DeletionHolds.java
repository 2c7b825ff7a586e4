package dev.muster.stack;

import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.CLEANUP_POLICY_DELETE;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_MS_CONFIG;

import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.GroupInput;
import dev.muster.schemas.topics.LogScanner;
import dev.muster.schemas.topics.Namespace;
import dev.muster.schemas.topics.Topic;
import dev.muster.trigger.state.TriggerContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;

/**
 * Keeps the embedded broker from deleting records that a service has yet to read. A topic is held
 * by an empty cleanup policy, which leaves its retention as it is.
 */
public final class DeletionHolds {
  private static final String HELD = "";

  private DeletionHolds() {}

  /**
   * Holds each topic in which an unread record has used up half its time, and releases the others.
   *
   * @param retention the least that topics are about to be given
   * @param allTriggers whether one that is not running counts, as before they have started
   * @return the topics that are held
   */
  public static Set<String> update(
      Connection connection, Instant now, Duration retention, boolean allTriggers)
      throws InterruptedException, ExecutionException {
    try (var scanner = new LogScanner(connection)) {
      Admin admin = scanner.admin();
      Map<String, List<String>> readers = readers(scanner, allTriggers);
      readers.keySet().retainAll(admin.listTopics().names().get());
      var resources =
          readers.keySet().stream()
              .map(topic -> new ConfigResource(ConfigResource.Type.TOPIC, topic))
              .toList();
      Set<String> held = new TreeSet<>();
      Map<ConfigResource, Collection<AlterConfigOp>> changes = new HashMap<>();
      for (var topic : admin.describeConfigs(resources).all().get().entrySet()) {
        String name = topic.getKey().name();
        String policy = topic.getValue().get(CLEANUP_POLICY_CONFIG).value();
        if (!policy.equals(HELD) && !policy.equals(CLEANUP_POLICY_DELETE)) {
          continue;
        }
        long atRiskMs = now.toEpochMilli() - keptMs(topic.getValue(), retention) / 2;
        if (readers.getOrDefault(name, List.of()).stream()
            .anyMatch(group -> oldestUnreadMs(scanner, group, name) < atRiskMs)) {
          held.add(name);
        }
        String wanted = held.contains(name) ? HELD : CLEANUP_POLICY_DELETE;
        if (!policy.equals(wanted)) {
          var entry = new ConfigEntry(CLEANUP_POLICY_CONFIG, wanted);
          changes.put(topic.getKey(), List.of(new AlterConfigOp(entry, AlterConfigOp.OpType.SET)));
        }
      }
      admin.incrementalAlterConfigs(changes).all().get();
      return held;
    }
  }

  /** By topic, the groups that must see it whole. A topic that one has left is still listed. */
  private static Map<String, List<String>> readers(LogScanner scanner, boolean allTriggers)
      throws InterruptedException, ExecutionException {
    Map<String, List<String>> readers = new HashMap<>();
    Collection<GroupListing> groups = scanner.admin().listGroups().all().get();
    for (Namespace namespace : scanner.namespaces()) {
      List<GroupInput> inputs = new ArrayList<>(GroupInput.ofStores(namespace));
      for (Topic<?> topic : List.<Topic<?>>of(Topic.DECISIONS, Topic.ADMISSION, Topic.JOURNAL)) {
        inputs.add(new GroupInput(Changelog.INDEX.group(namespace), namespace.topic(topic)));
      }
      for (GroupListing group : groups) {
        if (group.groupId().startsWith(namespace.qualify(TriggerContext.PREFIX))) {
          boolean counts = allTriggers || group.groupState().orElse(null) != GroupState.EMPTY;
          for (TopicPartition partition : scanner.positions(group.groupId()).keySet()) {
            readers.putIfAbsent(partition.topic(), new ArrayList<>());
            if (counts && !inputs.contains(new GroupInput(group.groupId(), partition.topic()))) {
              inputs.add(new GroupInput(group.groupId(), partition.topic()));
            }
          }
        }
      }
      inputs.forEach(
          in -> readers.computeIfAbsent(in.topic(), topic -> new ArrayList<>()).add(in.group()));
    }
    return readers;
  }

  private static long keptMs(Config topic, Duration retention) {
    long actual = Long.parseLong(topic.get(RETENTION_MS_CONFIG).value());
    return actual < 0 ? retention.toMillis() : Math.min(actual, retention.toMillis());
  }

  private static long oldestUnreadMs(LogScanner scanner, String group, String topic) {
    List<Long> firsts = new ArrayList<>();
    scanner.scan(topic, scanner.positions(group), record -> !firsts.add(record.timestamp()));
    return firsts.stream().reduce(Long.MAX_VALUE, Math::min);
  }
}
