package dev.muster.kit.streams;

import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Headers;

/**
 * Marks the last record of each poll, after which the processor asks for a commit. So a lone
 * command is visible at once, commands that arrive during a commit share the next one, and an idle
 * service need not spin on a short commit interval. Public only because Kafka instantiates it.
 */
public final class BatchEnds implements ConsumerInterceptor<byte[], byte[]> {
  private static final String MARK = "muster-batch-end";

  static boolean isLast(Headers headers) {
    return headers.lastHeader(MARK) != null;
  }

  @Override
  public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
    for (TopicPartition partition : records.partitions()) {
      records.records(partition).getLast().headers().add(MARK, new byte[0]);
    }
    return records;
  }

  @Override
  public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {}

  @Override
  public void configure(Map<String, ?> settings) {}

  @Override
  public void close() {}
}
