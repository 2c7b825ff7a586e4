package dev.muster.gateway.events;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Duration;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import reactor.core.publisher.FluxSink;

/**
 * One client's stream. It has a Kafka reader of its own and an event's id is its offset, so a
 * client holds up nobody, is told only of what is committed, and can come back to any gateway.
 */
final class EventStream {
  private static final Logger LOG = LoggerFactory.getLogger(EventStream.class);
  private static final Duration POLL = Duration.ofSeconds(1);
  private static final Duration POLL_WITH_DELTAS = Duration.ofMillis(50);
  private static final Duration KEEP_ALIVE = Duration.ofSeconds(5);
  private static final int CHUNK_CHARS = 32 * 1024;

  private final TopicReader reader;
  private final Feed feed;
  private final @Nullable DeltaFeed deltas;
  private final Duration stallLimit;
  private final FluxSink<byte[]> client;
  private final Semaphore demand = new Semaphore(0);
  private final StringBuilder unsent = new StringBuilder();
  private long lastSent;

  EventStream(
      TopicReader reader,
      Feed feed,
      @Nullable DeltaFeed deltas,
      Duration stallLimit,
      FluxSink<byte[]> client) {
    this.reader = reader;
    this.feed = feed;
    this.deltas = deltas;
    this.stallLimit = stallLimit;
    this.client = client;
    client.onRequest(chunks -> demand.release());
  }

  /** Sends the snapshot, then events until the client leaves or stops reading. */
  void run(JsonNode snapshot) {
    try {
      append(reader.position() - 1, new Feed.Item("snapshot", snapshot));
      flush();
      while (!client.isCancelled()) {
        pump();
      }
    } catch (TimeoutException | InterruptedException | RuntimeException e) {
      LOG.debug("Dropped an event stream", e);
      // Ending with an error closes the connection; a normal end would queue behind unread bytes.
      client.error(e);
    }
  }

  private void pump() throws InterruptedException, TimeoutException {
    var records = reader.poll(deltas == null ? POLL : POLL_WITH_DELTAS);
    if (deltas != null) {
      // They have no id, since a client that comes back is not owed those that it missed.
      deltas
          .poll()
          .forEach(delta -> append(new Feed.Item(DeltaFeed.TYPE, PlainJson.toTree(delta))));
    }
    for (ConsumerRecord<String, byte[]> record : records) {
      try {
        feed.select(record).ifPresent(item -> append(record.offset(), item));
      } catch (BadRecordException e) {
        LOG.warn("Skipped offset {} of {}: {}", record.offset(), record.topic(), e.getMessage());
      }
      if (unsent.length() >= CHUNK_CHARS) {
        flush();
      }
    }
    if (unsent.isEmpty() && System.nanoTime() - lastSent >= KEEP_ALIVE.toNanos()) {
      // An id alone moves the client's place on, so a narrow filter does not age out of the replay.
      unsent.append("id: ").append(reader.position() - 1).append("\n\n");
    }
    flush();
  }

  private void append(long id, Feed.Item item) {
    unsent.append("id: ").append(id).append('\n');
    append(item);
  }

  private void append(Feed.Item item) {
    unsent.append("event: ").append(item.type());
    unsent.append("\ndata: ").append(item.data()).append("\n\n");
  }

  private void flush() throws InterruptedException, TimeoutException {
    if (unsent.isEmpty()) {
      return;
    }
    demand.drainPermits();
    while (client.requestedFromDownstream() == 0 && !client.isCancelled()) {
      if (!demand.tryAcquire(stallLimit.toMillis(), TimeUnit.MILLISECONDS)) {
        throw new TimeoutException("the client of an event stream has stopped reading");
      }
    }
    client.next(unsent.toString().getBytes(UTF_8));
    unsent.setLength(0);
    lastSent = System.nanoTime();
  }
}
