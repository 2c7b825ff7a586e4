package dev.muster.kit.streams;

import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.streams.KafkaClientSupplier;

/** The clients of a service, which differ from Kafka's in their waits and in restoring. */
final class StreamsClients implements KafkaClientSupplier {
  private final StreamsSettings.Overrides overrides;
  private final Supplier<PollWait> waits;

  StreamsClients(StreamsSettings.Overrides overrides, Supplier<PollWait> waits) {
    this.overrides = overrides;
    this.waits = waits;
  }

  @Override
  public Consumer<byte[], byte[]> getConsumer(Map<String, Object> settings) {
    Map<String, Object> own = new HashMap<>(settings);
    own.putAll(overrides.consumer());
    return new InputConsumer(own, waits.get());
  }

  @Override
  public Consumer<byte[], byte[]> getRestoreConsumer(Map<String, Object> settings) {
    return new RestoreConsumer(settings);
  }

  @Override
  public Consumer<byte[], byte[]> getGlobalConsumer(Map<String, Object> settings) {
    return new PromptConsumer(settings);
  }

  @Override
  public Producer<byte[], byte[]> getProducer(Map<String, Object> settings) {
    Map<String, Object> own = new HashMap<>(settings);
    own.putAll(overrides.producer());
    return new FailFastProducer(own);
  }

  @Override
  public Admin getAdmin(Map<String, Object> settings) {
    return Admin.create(settings);
  }

  /**
   * Closes at once, where Kafka's waits out the fetch that is under way. It owes its group nothing:
   * offsets commit with the transaction, and a static member keeps its place.
   */
  private static class PromptConsumer extends KafkaConsumer<byte[], byte[]> {
    PromptConsumer(Map<String, Object> settings) {
      super(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
    }

    @Override
    public void close() {
      close(CloseOptions.timeout(Duration.ZERO));
    }

    @Override
    public void close(CloseOptions options) {
      super.close(options.withTimeout(Duration.ZERO));
    }
  }

  /** Has Streams wipe and rebuild a store that is too far behind, as if its offset were gone. */
  private static final class RestoreConsumer extends PromptConsumer {
    private final RestoreGuard guard = new RestoreGuard();

    RestoreConsumer(Map<String, Object> settings) {
      super(settings);
    }

    @Override
    public void seek(TopicPartition partition, long offset) {
      guard.resume(partition, offset);
      super.seek(partition, offset);
    }

    @Override
    public void seekToBeginning(Collection<TopicPartition> partitions) {
      partitions.forEach(partition -> guard.startEmpty(partition, System.currentTimeMillis()));
      super.seekToBeginning(partitions);
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
      ConsumerRecords<byte[], byte[]> records = super.poll(timeout);
      for (TopicPartition partition : records.partitions()) {
        ConsumerRecord<?, ?> next = records.records(partition).getFirst();
        if (!guard.mayCatchUp(
            partition, next.offset(), next.timestamp(), System.currentTimeMillis())) {
          // The other partitions' records go down with this poll, and must come again.
          records.partitions().forEach(p -> super.seek(p, records.records(p).getFirst().offset()));
          throw new OffsetOutOfRangeException(
              "the local copy of " + partition + " may have missed deletions, and is rebuilt",
              Map.of(partition, next.offset()));
        }
      }
      for (TopicPartition partition : records.partitions()) {
        ConsumerRecord<?, ?> last = records.records(partition).getLast();
        guard.advance(partition, last.offset(), last.timestamp());
      }
      return records;
    }
  }

  private static final class InputConsumer extends PromptConsumer {
    private final PollWait wait;

    InputConsumer(Map<String, Object> settings, PollWait wait) {
      super(settings);
      this.wait = wait;
    }

    @Override
    public ConsumerRecords<byte[], byte[]> poll(Duration timeout) {
      LockSupport.parkNanos(wait.restAt(System.nanoTime(), timeout).toNanos());
      ConsumerRecords<byte[], byte[]> records = super.poll(wait.at(System.nanoTime(), timeout));
      if (!records.isEmpty()) {
        wait.recordsCame(System.nanoTime(), records.count());
      }
      return records;
    }
  }
}
