package dev.muster.schemas.topics;

import static dev.muster.schemas.topics.Topic.Trait.BROKER_TIME;
import static dev.muster.schemas.topics.Topic.Trait.COMPACTED;
import static dev.muster.schemas.topics.Topic.Trait.KEPT;
import static dev.muster.schemas.topics.Topic.Trait.LIVE;
import static dev.muster.schemas.topics.Topic.Trait.ORDERED;
import static dev.muster.schemas.topics.Topic.Trait.PUBLIC;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.SnapshotPart;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.ledger.LedgerChange;
import dev.muster.schemas.ledger.LedgerCommand;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryCommand;
import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.trigger.TriggerState;
import dev.muster.schemas.wire.AvroBinary;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.config.TopicConfig;

/** The catalogue of topics. Keys are plain strings, and each topic has one type of value. */
public final class Topic<V extends SpecificRecord> {
  /** What sets a topic apart from one that is internal, partitioned by key and kept a week. */
  public enum Trait {
    /** Users' own programs read or write it. */
    PUBLIC,
    /** Its total order matters, so it has exactly one partition. */
    ORDERED,
    /** Its timestamps drive decisions, so they must be the broker's. */
    BROKER_TIME,
    /** It holds none of users' text and is never complete without its start, so it has no limit. */
    KEPT,
    /** It holds state: the last record of each key stays for ever, and older ones go. */
    COMPACTED,
    /**
     * It is only for watching work as it happens, so all goes on if its records, or it, are gone.
     */
    LIVE
  }

  /** How long a topic keeps what is on its way to a service, which may be down for that long. */
  public static final Duration RETENTION = Duration.ofDays(7);

  private static final Duration COMPACTED_SEGMENT = Duration.ofMinutes(10);
  private static final Duration LIVE_RETENTION = Duration.ofHours(1);
  private static final Duration LONGEST_SEGMENT = Duration.ofDays(1);

  /** On {@link #REPORTS}: {@code root} or {@code child}. */
  public static final String KIND_HEADER = "muster-kind";

  /** On {@link #REQUESTS}: the W3C trace context that the task's spans belong to. */
  public static final String TRACE_HEADER = "traceparent";

  private static final List<Topic<?>> ALL = new ArrayList<>();

  public static final Topic<TaskRequest> REQUESTS = add("requests", TaskRequest.class, PUBLIC);
  public static final Topic<Report> REPORTS = add("reports", Report.class, PUBLIC);
  public static final Topic<Rejection> REJECTIONS = add("rejections", Rejection.class, PUBLIC);
  public static final Topic<Approval> APPROVALS = add("approvals", Approval.class, PUBLIC);
  public static final Topic<Command> CONTROL = add("control", Command.class, ORDERED);
  public static final Topic<Command> ADMISSION =
      add("admission", Command.class, ORDERED, BROKER_TIME);
  public static final Topic<Event> DECISIONS = add("decisions", Event.class, ORDERED);
  public static final Topic<SnapshotPart> SNAPSHOTS = add("snapshots", SnapshotPart.class, ORDERED);
  public static final Topic<Event> DISPATCH = add("dispatch", Event.class);
  public static final Topic<JournalEntry> JOURNAL = add("journal", JournalEntry.class, BROKER_TIME);
  public static final Topic<ReplyDelta> DELTAS = add("deltas", ReplyDelta.class, LIVE);
  public static final Topic<LedgerCommand> LEDGER_COMMANDS =
      add("ledger-commands", LedgerCommand.class, BROKER_TIME);
  public static final Topic<LedgerChange> LEDGER_CHANGES =
      add("ledger-changes", LedgerChange.class, PUBLIC);
  public static final Topic<MemoryCommand> MEMORY_COMMANDS =
      add("memory-commands", MemoryCommand.class, BROKER_TIME);
  public static final Topic<MemoryChange> MEMORY_CHANGES =
      add("memory-changes", MemoryChange.class);
  public static final Topic<ErasureEntry> ERASURES =
      add("erasures", ErasureEntry.class, ORDERED, KEPT);
  public static final Topic<TriggerState> TRIGGER_STATE =
      add("trigger-state", TriggerState.class, ORDERED, KEPT, COMPACTED);
  public static final Topic<Command> WEBHOOK_CALLS = add("webhook-calls", Command.class, ORDERED);

  private final String name;
  private final Class<V> type;
  private final Set<Trait> traits;

  private Topic(String name, Class<V> type, Set<Trait> traits) {
    this.name = name;
    this.type = type;
    this.traits = traits;
  }

  private static <V extends SpecificRecord> Topic<V> add(
      String name, Class<V> type, Trait... traits) {
    Topic<V> topic = new Topic<>(name, type, Set.of(traits));
    ALL.add(topic);
    return topic;
  }

  public static List<Topic<?>> all() {
    return List.copyOf(ALL);
  }

  /** The topic with this name, with or without a namespace in front. */
  public static Topic<?> named(String name) {
    String bare = name.substring(name.indexOf('.') + 1);
    for (Topic<?> topic : ALL) {
      if (topic.name.equals(bare)) {
        return topic;
      }
    }
    throw new InvalidInputException(
        Spelling.unknown("topic", bare, ALL.stream().map(Topic::name).toList()));
  }

  /** The name without a namespace. */
  public String name() {
    return name;
  }

  public Class<V> type() {
    return type;
  }

  public Schema schema() {
    return AvroBinary.of(type).schema();
  }

  public boolean is(Trait trait) {
    return traits.contains(trait);
  }

  /** An internal topic must be able to gain a kind of command, which no old reader could read. */
  public String compatibility() {
    return is(PUBLIC) ? "FULL_TRANSITIVE" : "BACKWARD_TRANSITIVE";
  }

  /** The settings that the topic is created with. */
  public Map<String, String> settings() {
    var settings =
        new HashMap<>(
            Map.of(
                TopicConfig.CLEANUP_POLICY_CONFIG,
                TopicConfig.CLEANUP_POLICY_DELETE,
                TopicConfig.MESSAGE_TIMESTAMP_TYPE_CONFIG,
                "LogAppendTime",
                TopicConfig.MAX_MESSAGE_BYTES_CONFIG,
                String.valueOf(Limits.RECORD_BYTES)));
    settings.putAll(timeSettings(Limits.DEFAULT_RETENTION));
    if (is(COMPACTED)) {
      settings.put(TopicConfig.CLEANUP_POLICY_CONFIG, TopicConfig.CLEANUP_POLICY_COMPACT);
      // Readers load all of it, and compaction spares the open segment.
      settings.put(TopicConfig.SEGMENT_MS_CONFIG, String.valueOf(COMPACTED_SEGMENT.toMillis()));
    }
    return settings;
  }

  /** Those that say when its records go. Only the topics of results keep them past a week. */
  Map<String, String> timeSettings(Duration retention) {
    if (is(KEPT)) {
      return Map.of(TopicConfig.RETENTION_MS_CONFIG, "-1");
    }
    Duration most =
        is(LIVE) ? LIVE_RETENTION : is(PUBLIC) && this != REQUESTS ? retention : RETENTION;
    long keptMs = Math.min(retention.toMillis(), most.toMillis());
    // Retention removes only whole segments.
    long segmentMs = is(LIVE) ? keptMs : Math.min(keptMs / 4, LONGEST_SEGMENT.toMillis());
    return Map.of(
        TopicConfig.RETENTION_MS_CONFIG, String.valueOf(keptMs),
        TopicConfig.SEGMENT_MS_CONFIG, String.valueOf(segmentMs));
  }

  @Override
  public String toString() {
    return name;
  }
}
