package dev.muster.trigger.source;

import static java.util.Objects.requireNonNull;

import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.trigger.SourcePosition;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.format.RecordDecoder;
import dev.muster.trigger.format.RecordFormats;
import dev.muster.trigger.state.Committer;
import dev.muster.trigger.state.RetryLoop;
import dev.muster.trigger.state.TriggerContext;
import dev.muster.trigger.state.TriggerStates;
import dev.muster.trigger.task.TaskSubmitter;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Makes tasks of the partitions that the group gives this instance.
 *
 * <p>Commands are written outside any transaction, since an open one would hide all later records
 * of {@code admission}. Whoever takes a partition over goes on after the last record that is known
 * to be dealt with, so no offset that is lost or rewound brings a record back.
 */
public final class TopicSource implements RetryLoop.Work, ConsumerRebalanceListener {
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration COMMIT_EVERY = Duration.ofMillis(500);
  private static final Duration CHECK_EVERY = Duration.ofSeconds(5);
  private static final int LONGEST_KEY = 2_000;

  private final TriggerContext context;
  private final TriggerStates states;
  private final Trigger trigger;
  private final SourceTopic topic;
  private final RecordDecoder decoder;
  private final Committer committer;
  private final TaskSubmitter submitter;
  private final Consumer<byte[], byte[]> consumer;

  private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();
  private final Map<Integer, SourcePosition> positions = new HashMap<>();
  private final Set<Integer> moved = new HashSet<>();

  private long committedAt = System.nanoTime();
  private long checkedAt = System.nanoTime();
  private boolean sound = true;
  private @Nullable String outage;

  public TopicSource(TriggerContext context, Trigger trigger, SourceConfig.FromTopic source) {
    Connection connection = context.connection();
    String group = context.group(trigger.name(), "source");
    this.context = context;
    this.states = context.states();
    this.trigger = trigger;
    this.topic = new SourceTopic(context, trigger.name(), source);
    topic.begin();
    this.decoder = RecordFormats.decoder(source.topic(), source.format(), connection.registry());
    this.committer = new Committer(connection, group + "." + context.instanceId());
    this.submitter = new TaskSubmitter(connection, states);
    this.consumer = context.member(group);
    consumer.subscribe(List.of(source.topic()), this);
  }

  @Override
  public void step() {
    sound = false;
    fetch();
    if (!fetched.isEmpty() && states.await(() -> room() > 0, POLL)) {
      take();
    }
    if (fetched.isEmpty()) {
      // The markers of transactions take offsets too.
      consumer.assignment().forEach(each -> advance(each.partition(), consumer.position(each)));
    }
    if (System.nanoTime() - committedAt > COMMIT_EVERY.toNanos()) {
      commit(List.of());
    }
    sound = true;
  }

  @Override
  public @Nullable String problem() {
    return outage;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> added) {
    forget();
    Set<TopicPartition> assigned = consumer.assignment();
    if (assigned.isEmpty()) {
      return;
    }
    topic.checkUnchanged();
    states.catchUp();
    TriggerProgress progress = states.awaitProgress(trigger.name());
    var recent = RecentSubmits.read(context, trigger, topic.id(), progress.getDecided());
    submitter.takeOver(recent.offsets());
    Map<TopicPartition, OffsetAndMetadata> committed = consumer.committed(assigned);
    for (TopicPartition partition : assigned) {
      int number = partition.partition();
      positions.put(number, SourcePosition.newBuilder(topic.storedPosition(number)).build());
      advance(number, progress.getTaken().getOrDefault(topic.id() + "/" + number, 0L));
      advance(number, recent.taken().getOrDefault(number, 0L));
      OffsetAndMetadata offset = committed.get(partition);
      // One without a topic's id was set by an operator, who may skip records that way.
      if (offset != null && offset.metadata().isEmpty()) {
        advance(number, offset.offset());
      }
      moved.add(number);
      consumer.seek(partition, positionOf(number).getNext());
    }
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    commit(List.of());
    forget();
  }

  @Override
  public void onPartitionsLost(Collection<TopicPartition> partitions) {
    forget();
  }

  @Override
  public void close() {
    try (committer;
        submitter) {
      if (sound) {
        commit(List.of());
      }
    } finally {
      forget();
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private void fetch() {
    if (fetched.isEmpty()) {
      consumer.resume(consumer.assignment());
    } else {
      consumer.pause(consumer.assignment());
    }
    ConsumerRecords<byte[], byte[]> records = ConsumerRecords.empty();
    try {
      records = consumer.poll(fetched.isEmpty() ? POLL : Duration.ZERO);
    } catch (OffsetOutOfRangeException e) {
      topic.checkUnchanged();
      e.offsetOutOfRangePartitions().forEach(this::skipDeleted);
    }
    if (!records.isEmpty() || System.nanoTime() - checkedAt > CHECK_EVERY.toNanos()) {
      topic.checkUnchanged();
      checkedAt = System.nanoTime();
    }
    records.forEach(fetched::add);
  }

  private void skipDeleted(TopicPartition partition, long offset) {
    long start = requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
    if (start <= offset) {
      throw new KafkaException(
          partition + " has lost records, and ends before the trigger's offset " + offset);
    }
    context.incidents().reportLoss(partition.toString(), offset, start);
    consumer.seek(partition, start);
  }

  /** Instances share what is free by their number of partitions. */
  private long room() {
    TriggerProgress progress = states.awaitProgress(trigger.name());
    long free = states.isPaused(trigger.name()) ? 0 : trigger.maxPending() - progress.getPending();
    return Math.ceilDiv(free * positions.size(), topic.partitions())
        - submitter.uncounted(progress);
  }

  private void take() {
    var batch = new RecordBatch(trigger, topic.id(), decoder);
    Map<Integer, Long> reached = new HashMap<>();
    outage = null;
    try {
      for (long room = room(); !fetched.isEmpty() && batch.commands.size() < room; ) {
        ConsumerRecord<byte[], byte[]> record = fetched.getFirst();
        if (!positionOf(record.partition()).getRejectedAhead().contains(record.offset())) {
          batch.add(record);
        }
        reached.put(record.partition(), fetched.removeFirst().offset() + 1);
      }
    } catch (RegistryUnavailableException e) {
      outage = e.getMessage();
    }
    // Rejections come first: once a later record is a task, nobody reads these again.
    reject(batch.rejected);
    submitter.submit(trigger, batch.commands);
    reached.forEach(this::advance);
    if (outage != null) {
      LockSupport.parkNanos(POLL.toNanos());
    }
  }

  private void reject(List<RecordBatch.Rejected> rejected) {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    for (RecordBatch.Rejected each : rejected) {
      SourcePosition position = positionOf(each.record().partition());
      position.getRejectedAhead().add(each.record().offset());
      position.setRejected(position.getRejected() + 1);
      moved.add(each.record().partition());
      byte[] key = each.record().key();
      records.add(
          context.record(each.rejection(), key == null || key.length > LONGEST_KEY ? null : key));
    }
    if (!records.isEmpty()) {
      commit(records);
    }
  }

  private void advance(int partition, long next) {
    SourcePosition position = positionOf(partition);
    if (next > position.getNext()) {
      position.setNext(next);
      position.setRejectedAhead(
          position.getRejectedAhead().stream()
              .filter(offset -> offset >= next)
              .collect(Collectors.toCollection(ArrayList::new)));
      moved.add(partition);
    }
  }

  private void commit(List<ProducerRecord<byte[], byte[]>> rejections) {
    if (moved.isEmpty()) {
      return;
    }
    var records = new ArrayList<>(rejections);
    Map<TopicPartition, OffsetAndMetadata> offsets = new HashMap<>();
    for (int partition : moved) {
      SourcePosition position = positionOf(partition);
      records.add(states.record(trigger.name(), position, topic.name(), partition));
      offsets.put(
          new TopicPartition(topic.name(), partition),
          new OffsetAndMetadata(position.getNext(), topic.id()));
    }
    moved.clear();
    committer.commit(records, offsets, consumer);
    committedAt = System.nanoTime();
  }

  private SourcePosition positionOf(int partition) {
    return requireNonNull(positions.get(partition));
  }

  private void forget() {
    fetched.clear();
    positions.clear();
    moved.clear();
  }
}
