package dev.muster.trigger.state;

import dev.muster.schemas.topics.Connection;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerConfig;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** Writes records and a group's offsets, all or none. After a failure it can only be closed. */
public final class Committer implements AutoCloseable {
  private final Producer<byte[], byte[]> producer;

  /** Settles the last transaction under that id, and shuts its writer out. */
  public Committer(Connection connection, String transactionalId) {
    producer =
        connection.byteProducer(
            Map.of(
                ProducerConfig.TRANSACTIONAL_ID_CONFIG,
                transactionalId,
                ProducerConfig.TRANSACTION_TIMEOUT_CONFIG,
                Connection.TRANSACTION_TIMEOUT_MS));
    try {
      producer.initTransactions();
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  /** Fails if the member has lost its partitions to another. */
  public void commit(
      List<ProducerRecord<byte[], byte[]>> records,
      Map<TopicPartition, OffsetAndMetadata> offsets,
      Consumer<?, ?> member) {
    producer.beginTransaction();
    for (ProducerRecord<byte[], byte[]> record : records) {
      // A write that fails makes the commit fail.
      var unused = producer.send(record);
    }
    producer.sendOffsetsToTransaction(offsets, member.groupMetadata());
    producer.commitTransaction();
  }

  @Override
  public void close() {
    producer.close(Duration.ZERO);
  }
}
