package dev.muster.index.feed;

import static java.util.stream.Collectors.toMap;

import dev.muster.index.projection.TaskProjector;
import dev.muster.index.store.EntryStore;
import dev.muster.kit.metrics.Incidents;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Pong;
import dev.muster.schemas.index.IndexCheckpoint;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.wire.BadRecordException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Feeds a store from three topics: decisions say where tasks stand, admission what they asked for,
 * and the journal what they spent. Kafka Streams cannot join them, since their partitions differ.
 */
final class IndexFeed implements AutoCloseable {
  private static final Duration SAVE_EVERY = Duration.ofSeconds(5);

  /** Without changes, a save only lets the topics drop what has been read. */
  private static final Duration SAVE_IDLE_EVERY = Duration.ofMinutes(5);

  /** Further ahead than this, a seek is quicker than reading on. */
  private static final int FAR_RECORDS = 10_000;

  private final Connection connection;
  private final EntryStore store;
  private final IndexChangelog changelog;
  private final LogOffsets offsets;
  private final Incidents incidents;
  private final IndexCheckpoint progress;
  private final TaskProjector projector;
  private final TopicPartition decided;
  private final TopicPartition admitted;
  private final List<TopicPartition> journalled;
  private final LogReader decisions;
  private final LogReader admission;
  private final LogReader journal;
  private long commandOffset = -1;
  private @Nullable Object command;

  /** The first change is saved at once, before another instance can take the changelog back. */
  private long savedNanos = System.nanoTime() - SAVE_EVERY.toNanos();

  private volatile long lag;

  IndexFeed(
      Connection connection,
      EntryStore store,
      IndexChangelog changelog,
      LogOffsets offsets,
      Incidents incidents,
      BooleanSupplier closing)
      throws IOException {
    this.connection = connection;
    this.store = store;
    this.changelog = changelog;
    this.offsets = offsets;
    this.incidents = incidents;
    progress = changelog.restore(offsets, closing);
    projector = new TaskProjector(store, progress, this::commandAt);
    decided = new TopicPartition(connection.name(Topic.DECISIONS), 0);
    admitted = new TopicPartition(connection.name(Topic.ADMISSION), 0);
    journalled = offsets.partitionsOf(connection.name(Topic.JOURNAL));
    var decidedFrom = resumed(List.of(decided));
    var journalledFrom = resumed(journalled);
    decisions = new LogReader(connection, decidedFrom, closing);
    journal = new LogReader(connection, journalledFrom, closing);
    admission = new LogReader(connection, Map.of(admitted, firstUnreadCommand()), closing);
  }

  private Map<TopicPartition, Long> resumed(List<TopicPartition> partitions) {
    Map<TopicPartition, Long> from = new HashMap<>(offsets.starts(partitions));
    Map<TopicPartition, Long> ends = offsets.ends(partitions);
    from.replaceAll(
        (partition, start) -> {
          long next = progress.getPositions().getOrDefault(partition.toString(), start);
          if (next > ends.getOrDefault(partition, 0L)) {
            throw new IllegalStateException(
                partition + " ends before offset " + next + ", which has been read; restore it");
          }
          if (next < start) {
            incidents.reportLoss(partition.toString(), next, start);
          }
          return Math.max(next, start);
        });
    return from;
  }

  /** Waits, and returns whether it is worth catching up. Answers to heartbeats never are. */
  boolean awaitWork() {
    return decisions.await(saveEvery(), this::isPong) || isSaveDue();
  }

  private boolean isPong(ConsumerRecord<String, byte[]> record) {
    Event event = record.key() == null ? decode(Topic.DECISIONS, record) : null;
    if (event == null || !(event.getBody() instanceof Pong)) {
      return false;
    }
    projector.apply(event, record.offset());
    return true;
  }

  /** Any thread may call this. */
  void wakeup() {
    decisions.wakeup();
  }

  /** Applies all that had been written when it was called. */
  void catchUp() throws IOException {
    // In this order, so that whatever a decision rests on is in the part of the journal that is
    // read.
    Map<TopicPartition, Long> ends = offsets.ends(List.of(decided));
    lag = ends.getOrDefault(decided, 0L) - decisions.position(decided);
    journal.readTo(
        offsets.ends(journalled), record -> apply(Topic.JOURNAL, record, projector::apply));
    decisions.readTo(
        ends,
        record -> {
          apply(Topic.DECISIONS, record, (Event event) -> projector.apply(event, record.offset()));
          lag = ends.getOrDefault(decided, 0L) - record.offset() - 1;
        });
    lag = 0;
  }

  long lag() {
    return lag;
  }

  boolean isSaveDue() {
    return !progress.getToConfirm().isEmpty()
        || System.nanoTime() - savedNanos >= saveEvery().toNanos();
  }

  void save() throws IOException {
    Map<TopicPartition, Long> positions = new HashMap<>(journal.positions());
    positions.putAll(decisions.positions());
    progress.setPositions(
        positions.entrySet().stream()
            .collect(toMap(each -> each.getKey().toString(), Map.Entry::getValue)));
    changelog.save();
    positions.put(admitted, firstUnreadCommand());
    offsets.commit(Changelog.INDEX.group(connection.namespace()), positions);
    savedNanos = System.nanoTime();
  }

  @Override
  public void close() {
    List.of(decisions, admission, journal).forEach(LogReader::close);
  }

  private Duration saveEvery() {
    return store.changes().isEmpty() ? SAVE_IDLE_EVERY : SAVE_EVERY;
  }

  /** A save may have come between two events of one command. */
  private long firstUnreadCommand() {
    return Math.max(0, progress.getAdmitted());
  }

  private <V extends SpecificRecord> void apply(
      Topic<V> topic, ConsumerRecord<String, byte[]> record, Consumer<V> projection)
      throws IOException {
    V value = decode(topic, record);
    if (value != null) {
      projection.accept(value);
    }
    if (store.isFull()) {
      save();
    }
  }

  private <V extends SpecificRecord> @Nullable V decode(
      Topic<V> topic, ConsumerRecord<String, byte[]> record) {
    try {
      return connection.decode(topic, record);
    } catch (BadRecordException e) {
      String which =
          "offset " + record.offset() + " of " + record.topic() + "-" + record.partition();
      incidents.report(Incidents.Kind.UNREADABLE_INPUT, "skipped the unreadable " + which, e);
      return null;
    }
  }

  private @Nullable Object commandAt(long offset) {
    if (offset != commandOffset) {
      command = null;
      commandOffset = offset;
      if (offset - admission.position(admitted) > FAR_RECORDS) {
        admission.seek(admitted, offset);
      }
      try {
        admission.readTo(Map.of(admitted, offset + 1), this::noteCommand);
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return command;
  }

  private void noteCommand(ConsumerRecord<String, byte[]> record) {
    Command found = record.offset() == commandOffset ? decode(Topic.ADMISSION, record) : null;
    if (found != null) {
      command = found.getBody();
    }
  }
}
