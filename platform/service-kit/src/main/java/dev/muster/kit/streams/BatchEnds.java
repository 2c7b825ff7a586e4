package dev.muster.kit.streams;

import java.nio.ByteBuffer;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/**
 * Marks the last record of each poll, after which the processor asks for a commit. So a lone
 * command is visible at once, commands that arrive during a commit share the next one, and an idle
 * service need not spin on a short commit interval. Public only because Kafka instantiates it.
 */
public final class BatchEnds implements ConsumerInterceptor<byte[], byte[]> {
  private static final String MARK = "muster-batch-end";

  /** If this record is a poll's last, the offset at which the next poll begins. */
  static OptionalLong endAfter(Headers headers) {
    Header mark = headers.lastHeader(MARK);
    return mark == null || mark.value() == null || mark.value().length != Long.BYTES
        ? OptionalLong.empty()
        : OptionalLong.of(ByteBuffer.wrap(mark.value()).getLong());
  }

  @Override
  public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
    for (TopicPartition partition : records.partitions()) {
      ConsumerRecord<?, ?> last = records.records(partition).getLast();
      OffsetAndMetadata next = records.nextOffsets().get(partition);
      long end = next == null ? last.offset() + 1 : next.offset();
      last.headers().add(MARK, ByteBuffer.allocate(Long.BYTES).putLong(end).array());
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
