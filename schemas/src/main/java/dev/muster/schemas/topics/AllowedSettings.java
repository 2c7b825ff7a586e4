package dev.muster.schemas.topics;

import static org.apache.kafka.common.config.TopicConfig.FLUSH_MESSAGES_INTERVAL_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.SEGMENT_MS_CONFIG;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.NewTopic;

/**
 * Fits new topics to a cluster that forbids some settings, as managed services do. A setting is
 * left out only where the cluster's own value is known to do as well.
 *
 * @param topics what to create
 * @param problems why the topics must not be created
 * @param warnings what differs, and loses no record
 */
record AllowedSettings(List<NewTopic> topics, List<String> problems, Set<String> warnings) {
  /** These decide only how fast a topic is, and how soon its old records go. */
  private static final Set<String> TUNING =
      Set.of(MAX_COMPACTION_LAG_MS_CONFIG, SEGMENT_MS_CONFIG, FLUSH_MESSAGES_INTERVAL_CONFIG);

  /**
   * A refusal names its setting only in prose, so ever larger sets of them are left out until the
   * cluster agrees. A topic that is refused whatever its settings is kept as it is.
   *
   * @param dryRun gives, for each topic that the cluster would create, the settings it would have
   */
  static AllowedSettings find(
      List<NewTopic> wanted, Function<List<NewTopic>, Map<String, Map<String, String>>> dryRun) {
    var found = new AllowedSettings(new ArrayList<>(), new ArrayList<>(), new TreeSet<>());
    List<NewTopic> refused = wanted;
    for (int round = 0; !refused.isEmpty(); round++) {
      var trials = new LinkedHashMap<NewTopic, NewTopic>();
      for (NewTopic topic : refused) {
        List<NewTopic> variants = variants(topic);
        if (round < variants.size()) {
          trials.put(topic, variants.get(round));
        } else {
          found.topics.add(topic);
        }
      }
      Map<String, Map<String, String>> accepted = dryRun.apply(List.copyOf(trials.values()));
      trials.forEach(
          (topic, trial) -> {
            Map<String, String> actual = accepted.get(topic.name());
            if (actual != null) {
              found.accept(topic, trial, actual);
            }
          });
      refused =
          trials.keySet().stream().filter(topic -> !accepted.containsKey(topic.name())).toList();
    }
    return found;
  }

  private void accept(NewTopic wanted, NewTopic trial, Map<String, String> actual) {
    topics.add(trial);
    for (Map.Entry<String, String> setting : new TreeMap<>(wanted.configs()).entrySet()) {
      String key = setting.getKey();
      // A cluster may also accept a setting and then use a value of its own.
      String value = actual.getOrDefault(key, trial.configs().getOrDefault(key, ""));
      if (value.equals(setting.getValue())) {
        continue;
      }
      if (TUNING.contains(key)) {
        warnings.add("The cluster does not allow " + setting + ", so old records may stay longer.");
      } else if (!exceeds(value, setting.getValue())) {
        problems.add(
            "%s needs %s, but the cluster %s"
                .formatted(
                    wanted.name(),
                    setting,
                    value.isEmpty()
                        ? "forbids that and hides its own value"
                        : "would give it " + value));
      }
    }
  }

  /** Of every number that is not tuning, more is safer, and -1 is no limit. */
  private static boolean exceeds(String value, String wanted) {
    return wanted.matches("\\d+")
        && (value.equals("-1")
            || (value.matches("\\d+") && Long.parseLong(value) > Long.parseLong(wanted)));
  }

  /** The topic with each subset of its handful of settings, the largest first. */
  private static List<NewTopic> variants(NewTopic topic) {
    List<String> keys = topic.configs().keySet().stream().sorted().toList();
    return IntStream.range(0, 1 << keys.size())
        .boxed()
        .sorted(Comparator.comparingInt(Integer::bitCount))
        .map(
            omitted -> {
              var settings = new HashMap<>(topic.configs());
              settings.keySet().removeIf(key -> (omitted >> keys.indexOf(key) & 1) == 1);
              return new NewTopic(topic.name(), topic.numPartitions(), topic.replicationFactor())
                  .configs(settings);
            })
        .toList();
  }
}
