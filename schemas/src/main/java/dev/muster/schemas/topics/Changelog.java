package dev.muster.schemas.topics;

import dev.muster.schemas.common.Limits;
import java.time.Duration;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.config.TopicConfig;

/** The topics in which each service keeps its store. They have no subjects. */
public enum Changelog {
  SCHEDULER(Topic.ADMISSION),
  JOURNAL(Topic.JOURNAL),
  LEDGER(Topic.LEDGER_COMMANDS),
  MEMORY(Topic.MEMORY_COMMANDS),
  INDEX(Topic.DECISIONS);

  /** How long the record of a deletion must outlast compaction. It is Kafka's default. */
  public static final Duration DELETIONS_KEPT = Duration.ofDays(1);

  /** The settings that each is created with. */
  public static final Map<String, String> SETTINGS =
      Map.of(
          TopicConfig.CLEANUP_POLICY_CONFIG,
          TopicConfig.CLEANUP_POLICY_COMPACT,
          TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG,
          "CreateTime",
          TopicConfig.MAX_MESSAGE_BYTES_CONFIG,
          String.valueOf(Limits.RECORD_BYTES),
          TopicConfig.DELETE_RETENTION_MS_CONFIG,
          String.valueOf(DELETIONS_KEPT.toMillis()),
          // Or a quiet changelog would keep deleted values for ever.
          TopicConfig.MAX_COMPACTION_LAG_MS_CONFIG,
          String.valueOf(Topic.RETENTION.toMillis()));

  @SuppressWarnings("ImmutableEnumChecker") // A topic never changes.
  private final Topic<?> input;

  Changelog(Topic<?> input) {
    this.input = input;
  }

  /** The topic that the service reads, whose partitions the changelog mirrors. */
  public Topic<?> input() {
    return input;
  }

  /** The service's consumer group, which its transactional ids start with. */
  public String group(Namespace namespace) {
    return namespace.qualify(name().toLowerCase(Locale.ROOT));
  }

  public String topic(Namespace namespace) {
    return group(namespace) + "-state-changelog";
  }
}
