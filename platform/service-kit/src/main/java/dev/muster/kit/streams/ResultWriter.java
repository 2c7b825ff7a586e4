package dev.muster.kit.streams;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.muster.schemas.topics.Connection;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/**
 * Writes results exactly once, in small transactions on a thread of its own. Each carries its
 * {@link Cause}. A new writer first fences the one before it, and then leaves out every result up
 * to the last that the topic holds.
 */
final class ResultWriter implements AutoCloseable {
  record Result(Cause cause, ProducerRecord<String, byte[]> record) {}

  /** After a transaction with this many, results gather for a while, which spares the brokers. */
  private static final int BUSY_RESULTS = 8;

  private static final Duration GATHER = Duration.ofMillis(15);

  private final Connection connection;
  private final String input;
  private final String topic;
  private final Producer<String, byte[]> producer;
  private final Thread thread;
  private final List<Result> waiting = new ArrayList<>();
  private boolean writing;
  private boolean flushing;
  private @Nullable Throwable failure;

  /** Every writer of {@code topic} must have this id, and {@code input} only one partition. */
  ResultWriter(Connection connection, String transactionalId, String input, String topic) {
    this.connection = connection;
    this.input = input;
    this.topic = topic;
    producer =
        connection.producer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG, transactionalId,
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG, Connection.TRANSACTION_TIMEOUT_MS,
                // The commit sends what waits.
                ProducerConfig.LINGER_MS_CONFIG, 100,
                ProducerConfig.RETRY_BACKOFF_MS_CONFIG, 2,
                ProducerConfig.MAX_IN_FLIGHT_REQUESTS_PER_CONNECTION, 1));
    thread = Thread.ofPlatform().daemon().name(transactionalId).unstarted(this::run);
  }

  ResultWriter start() {
    thread.start();
    return this;
  }

  synchronized void write(List<Result> results) {
    check();
    waiting.addAll(results);
    notifyAll();
  }

  /** Returns once all results so far are committed. */
  synchronized void flush() {
    flushing = true;
    notifyAll();
    try {
      while (failure == null && (writing || !waiting.isEmpty())) {
        wait();
      }
    } catch (InterruptedException e) {
      throw new InterruptException(e);
    } finally {
      flushing = false;
    }
    check();
  }

  @Override
  public void close() {
    thread.interrupt();
    producer.close(Duration.ZERO);
  }

  private void run() {
    try {
      producer.initTransactions();
      Written written = findWritten();
      for (boolean busy = false; ; ) {
        List<Result> results = take(busy ? GATHER : Duration.ZERO);
        busy = results.size() >= BUSY_RESULTS;
        results.removeIf(result -> result.cause().compareTo(written.last()) <= 0);
        commit(results, written.inputId());
      }
    } catch (InterruptedException | RuntimeException | Error e) {
      fail(e);
    }
  }

  private record Written(String inputId, Cause last) {}

  private Written findWritten() {
    Admin admin = connection.admin();
    try {
      var topics = admin.describeTopics(List.of(input, topic)).allTopicNames();
      Map<String, TopicDescription> described = KafkaInputLog.await(topics);
      String inputId = requireNonNull(described.get(input)).topicId().toString();
      Map<TopicPartition, OffsetSpec> latest =
          requireNonNull(described.get(topic)).partitions().stream()
              .map(each -> new TopicPartition(topic, each.partition()))
              .collect(toMap(each -> each, each -> OffsetSpec.latest()));
      Map<TopicPartition, Long> ends =
          KafkaInputLog.await(admin.listOffsets(latest).all()).entrySet().stream()
              .collect(toMap(Map.Entry::getKey, end -> end.getValue().offset()));
      Cause last =
          LastRecords.before(ends, connection).stream()
              .map(record -> Cause.of(record.headers(), inputId))
              .max(Comparator.naturalOrder())
              .orElse(Cause.NONE);
      return new Written(inputId, last);
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  private void commit(List<Result> results, String inputId) {
    if (results.isEmpty()) {
      return;
    }
    producer.beginTransaction();
    for (Result result : results) {
      result.record().headers().add(result.cause().toHeader(inputId));
      // If it fails, so does the commit.
      var unused = producer.send(result.record());
    }
    producer.commitTransaction();
  }

  private synchronized List<Result> take(Duration gather) throws InterruptedException {
    writing = false;
    notifyAll();
    long until = System.nanoTime() + gather.toNanos();
    while (!flushing && until - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, until - System.nanoTime());
    }
    while (waiting.isEmpty()) {
      wait();
    }
    writing = true;
    List<Result> taken = new ArrayList<>(waiting);
    waiting.clear();
    return taken;
  }

  private synchronized void fail(Throwable error) {
    failure = error;
    notifyAll();
  }

  private void check() {
    if (failure != null) {
      throw new KafkaException("results could not be written to " + topic, failure);
    }
  }
}
