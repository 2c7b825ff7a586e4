package dev.muster.index.feed;

import dev.muster.index.store.EntryStore;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.PartErased;
import dev.muster.schemas.index.IndexCheckpoint;
import dev.muster.schemas.index.IndexEntry;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.wire.StoredSerde;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/**
 * The index's master copy. Each transaction holds the entries that changed and a checkpoint, and
 * Lucene commits after it. Every instance has the same transactional id, so one that starts fences
 * the one before.
 */
final class IndexChangelog implements AutoCloseable {
  private static final String CHECKPOINT = "checkpoint";
  private static final String OFFSET = "offset";
  private static final StoredSerde<IndexEntry> ENTRIES = StoredSerde.of(IndexEntry.class);
  private static final StoredSerde<IndexCheckpoint> CHECKPOINTS =
      StoredSerde.of(IndexCheckpoint.class);

  private final Connection connection;
  private final EntryStore store;
  private final TopicPartition partition;
  private final Producer<String, byte[]> producer;
  private IndexCheckpoint checkpoint = IndexCheckpoint.newBuilder().build();
  private long next;

  IndexChangelog(Connection connection, EntryStore store) {
    this.connection = connection;
    this.store = store;
    this.partition = new TopicPartition(Changelog.INDEX.topic(connection.namespace()), 0);
    this.producer =
        connection.producer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                Changelog.INDEX.group(connection.namespace()) + "-writer",
                ProducerConfig.LINGER_MS_CONFIG,
                100,
                ProducerConfig.BATCH_SIZE_CONFIG,
                512 * 1024));
  }

  /** Takes the changelog over, and brings the store up to its last checkpoint. */
  IndexCheckpoint restore(LogOffsets offsets, BooleanSupplier closing) throws IOException {
    producer.initTransactions();
    Map<TopicPartition, Long> ends = offsets.ends(List.of(partition));
    long end = ends.getOrDefault(partition, 0L);
    Map<String, String> notes = store.notes();
    IndexCheckpoint local =
        PlainJson.fromText(notes.getOrDefault(CHECKPOINT, "{}"), IndexCheckpoint.class);
    long from = Long.parseLong(notes.getOrDefault(OFFSET, "0"));
    if (mayCatchUp(local, from, end)) {
      checkpoint = local;
      next = from;
    } else {
      store.clear();
    }
    // One offset more is the marker that ends the last transaction.
    if (end > next + 1) {
      try (var reader = new LogReader(connection, Map.of(partition, next), closing)) {
        reader.readTo(ends, this::restore);
      }
      // What was read may have included an erased user's entries.
      store.purge();
      commitStore();
    }
    return checkpoint;
  }

  /** Compaction drops the record of a deletion after a while, and a copy must not miss one. */
  private static boolean mayCatchUp(IndexCheckpoint local, long from, long end) {
    long ageMs = System.currentTimeMillis() - local.getAtMs();
    return from <= end && (end <= from + 1 || ageMs < Changelog.DELETIONS_KEPT.toMillis() / 2);
  }

  private void restore(ConsumerRecord<String, byte[]> record) throws IOException {
    if (record.key().equals(CHECKPOINT)) {
      checkpoint = CHECKPOINTS.decode(record.value());
    } else {
      store.put(record.key(), record.value() == null ? null : ENTRIES.decode(record.value()));
    }
    next = record.offset() + 1;
    if (store.isFull()) {
      commitStore();
    }
  }

  /** Saves the store's changes with the checkpoint that {@link #restore} gave. */
  void save() throws IOException {
    long dayMs = Duration.ofDays(1).toMillis();
    boolean firstOfDay = checkpoint.getAtMs() / dayMs != System.currentTimeMillis() / dayMs;
    List<String> erasures = List.copyOf(checkpoint.getToConfirm());
    producer.beginTransaction();
    store
        .changes()
        .forEach(
            (id, entry) -> {
              byte[] value = entry == null ? null : ENTRIES.encode(entry);
              var unused = producer.send(new ProducerRecord<>(partition.topic(), 0, id, value));
            });
    endTransaction();
    if (firstOfDay || !erasures.isEmpty()) {
      store.purge();
    }
    commitStore();
    if (!erasures.isEmpty()) {
      confirm(erasures);
    }
  }

  /** Only now is nothing of their users left in the index's files. */
  private void confirm(List<String> erasures) throws IOException {
    producer.beginTransaction();
    for (String id : erasures) {
      long removed = checkpoint.getErased().getOrDefault(id, 0L);
      var part = new PartErased(Long.valueOf(id), ServiceName.INDEX.toString(), 0, removed);
      var unused = producer.send(connection.record(Topic.ERASURES, null, new ErasureEntry(part)));
      checkpoint.getErased().remove(id);
    }
    checkpoint.getToConfirm().clear();
    endTransaction();
    commitStore();
  }

  private void endTransaction() {
    checkpoint.setAtMs(System.currentTimeMillis());
    var written = new AtomicLong();
    var unused =
        producer.send(
            new ProducerRecord<>(partition.topic(), 0, CHECKPOINT, CHECKPOINTS.encode(checkpoint)),
            (position, failure) -> written.set(position.offset()));
    producer.commitTransaction();
    next = written.get() + 1;
  }

  private void commitStore() throws IOException {
    store.commit(Map.of(CHECKPOINT, PlainJson.toText(checkpoint), OFFSET, Long.toString(next)));
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
