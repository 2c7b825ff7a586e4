package dev.muster.scheduler.audit;

import dev.muster.schemas.topics.TopicReader;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.KafkaException;

/**
 * The records of a one-partition topic, from the first that it has to the last when it was opened.
 */
final class TopicScan implements Iterator<ConsumerRecord<String, byte[]>> {
  private static final Duration POLL = Duration.ofMillis(100);
  private static final Duration PATIENCE = Duration.ofSeconds(60);

  private final TopicReader reader;
  private final String topic;
  private final long start;
  private final long end;
  private final Deque<ConsumerRecord<String, byte[]>> fetched = new ArrayDeque<>();

  TopicScan(TopicReader reader, String topic) {
    this.reader = reader;
    this.topic = topic;
    this.end = reader.position();
    reader.seek(0);
    this.start = reader.position();
  }

  /** The first offset that the topic still has. */
  long start() {
    return start;
  }

  /** Before any is read: leaves out the records before this offset. */
  TopicScan from(long offset) {
    reader.seek(offset);
    if (reader.position() > offset) {
      throw new KafkaException(topic + " has just dropped offset " + offset + "; try again");
    }
    return this;
  }

  @Override
  public boolean hasNext() {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (fetched.isEmpty() && !reader.isCaughtUp()) {
      if (System.nanoTime() - deadline > 0) {
        throw new KafkaException("Kafka stopped answering while " + topic + " was read");
      }
      reader.poll(POLL).forEach(fetched::add);
    }
    return !fetched.isEmpty() && fetched.getFirst().offset() < end;
  }

  @Override
  public ConsumerRecord<String, byte[]> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    return fetched.removeFirst();
  }
}
