package dev.muster.trigger.source;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import dev.muster.schemas.trigger.SourcePosition;
import dev.muster.schemas.trigger.SourceStart;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.TriggerContext;
import dev.muster.trigger.state.TriggerStates;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;

/** The topic of a trigger, as it was when this was made. */
public final class SourceTopic {
  private final TriggerContext context;
  private final String trigger;
  private final SourceConfig.FromTopic source;
  private final String id;
  private int partitions;

  public SourceTopic(TriggerContext context, String trigger, SourceConfig.FromTopic source) {
    this.context = context;
    this.trigger = trigger;
    this.source = source;
    this.id = currentId();
  }

  /** Stores where the trigger begins, if it has never seen a topic of this name. */
  void begin() {
    context.states().catchUp();
    if (context.states().get(trigger, SourceStart.class, name()).isEmpty()) {
      var start = new SourceStart(id, id.isEmpty() ? List.of() : firstOffsets());
      context.states().put(trigger, start, name());
    }
    if (id.isEmpty()) {
      throw new KafkaException("the topic " + name() + " does not exist");
    }
  }

  String name() {
    return source.topic();
  }

  String id() {
    return id;
  }

  int partitions() {
    return partitions;
  }

  /** A consumer goes by name, and would read on in a new topic at the old one's offsets. */
  void checkUnchanged() {
    if (!currentId().equals(id)) {
      throw new KafkaException("the topic " + name() + " was deleted");
    }
  }

  /** A partition or a topic that came after the trigger began is read from its start. */
  SourcePosition storedPosition(int partition) {
    TriggerStates states = context.states();
    long first =
        states
            .get(trigger, SourceStart.class, name())
            .filter(start -> start.getTopicId().equals(id) && partition < start.getOffsets().size())
            .map(start -> start.getOffsets().get(partition))
            .orElse(0L);
    return states
        .get(trigger, SourcePosition.class, name(), partition)
        .filter(stored -> stored.getTopicId().equals(id))
        .orElseGet(() -> new SourcePosition(id, first, List.of(), 0L));
  }

  /** The committed offsets that the topic still has, and that the trigger has yet to read. */
  public long lag() {
    List<Long> starts = offsets(OffsetSpec.earliest());
    List<Long> ends = offsets(OffsetSpec.latest());
    return IntStream.range(0, partitions)
        .mapToLong(
            each -> ends.get(each) - Math.max(starts.get(each), storedPosition(each).getNext()))
        .filter(left -> left > 0)
        .sum();
  }

  private String currentId() {
    try {
      var topics =
          KafkaCalls.await(context.admin().describeTopics(List.of(name())).allTopicNames());
      TopicDescription topic = requireNonNull(topics.get(name()));
      partitions = topic.partitions().size();
      return topic.topicId().toString();
    } catch (UnknownTopicOrPartitionException e) {
      return "";
    }
  }

  private List<Long> firstOffsets() {
    Instant from = source.from();
    List<Long> ends = offsets(OffsetSpec.latest());
    if (from == null) {
      return ends;
    }
    List<Long> found =
        offsets(
            from.equals(Instant.EPOCH)
                ? OffsetSpec.earliest()
                : OffsetSpec.forTimestamp(from.toEpochMilli()));
    return IntStream.range(0, partitions)
        .mapToObj(each -> found.get(each) >= 0 ? found.get(each) : ends.get(each))
        .toList();
  }

  /** One for each partition, in order. */
  private List<Long> offsets(OffsetSpec which) {
    List<TopicPartition> all =
        IntStream.range(0, partitions).mapToObj(each -> new TopicPartition(name(), each)).toList();
    var committed = new ListOffsetsOptions(IsolationLevel.READ_COMMITTED);
    var found = context.admin().listOffsets(Maps.toMap(all, each -> which), committed);
    return all.stream()
        .map(each -> KafkaCalls.await(found.partitionResult(each)).offset())
        .toList();
  }
}
