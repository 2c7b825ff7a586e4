package dev.muster.gateway.events;

import dev.muster.gateway.erasure.Eraser;
import dev.muster.schemas.journal.DeltaKind;
import dev.muster.schemas.journal.ReplyDelta;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One task's deltas: those of the reply that is under way, from its start, and all later ones. */
final class DeltaFeed implements AutoCloseable {
  static final String TYPE = "ReplyDelta";

  private static final Logger LOG = LoggerFactory.getLogger(DeltaFeed.class);
  private static final Duration LOOK_BACK = Duration.ofMinutes(15);
  private static final long MOST_OFFSETS_BACK = 100_000;
  private static final Duration CATCH_UP_POLL = Duration.ofMillis(50);

  private final Connection connection;
  private final String task;
  private final Eraser eraser;
  private final List<ReplyDelta> unsent = new ArrayList<>();
  private @Nullable TopicReader reader;
  private boolean live;
  private boolean failed;

  DeltaFeed(Connection connection, String task, Eraser eraser) {
    this.eraser = eraser;
    this.connection = connection;
    this.task = task;
  }

  /**
   * What has come since the last call. If the topic cannot be read, that is nothing from then on.
   */
  List<ReplyDelta> poll() {
    if (failed) {
      return List.of();
    }
    try {
      read(reader != null ? reader : open());
    } catch (KafkaException e) {
      LOG.warn("The event stream of {} goes on without deltas: {}", task, e.getMessage());
      failed = true;
    }
    if (!live) {
      return List.of();
    }
    List<ReplyDelta> deltas =
        unsent.stream().filter(delta -> !eraser.erased().covers(delta.getRef())).toList();
    unsent.clear();
    return deltas;
  }

  private TopicReader open() {
    var opened = new TopicReader(connection, Topic.DELTAS);
    reader = opened;
    opened.keepPartitionOf(task);
    long end = opened.position();
    opened.seek(Instant.now().minus(LOOK_BACK));
    opened.seek(Math.max(opened.position(), end - MOST_OFFSETS_BACK));
    return opened;
  }

  private void read(TopicReader from) {
    while (true) {
      live = live || from.isCaughtUp();
      var records = from.poll(live ? Duration.ZERO : CATCH_UP_POLL);
      records.forEach(this::take);
      if (live || records.isEmpty()) {
        return;
      }
    }
  }

  private void take(ConsumerRecord<String, byte[]> record) {
    if (!task.equals(record.key())) {
      return;
    }
    try {
      ReplyDelta delta = connection.decode(Topic.DELTAS, record);
      boolean over = delta.getKind() == DeltaKind.END;
      if (!live && (over || delta.getIndex() == 0)) {
        unsent.clear();
      }
      if (live || !over) {
        unsent.add(delta);
      }
    } catch (BadRecordException e) {
      LOG.warn("Skipped offset {} of {}: {}", record.offset(), record.topic(), e.getMessage());
    }
  }

  @Override
  public void close() {
    if (reader != null) {
      reader.close();
    }
  }
}
