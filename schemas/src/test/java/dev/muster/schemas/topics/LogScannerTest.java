package dev.muster.schemas.topics;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

class LogScannerTest {
  private static final TopicPartition LOG = new TopicPartition("log", 0);

  private final MockConsumer<byte[], byte[]> consumer = new MockConsumer<>("earliest");

  @Test
  void aKeyThatIsRewrittenAndCompactedDuringTheScanIsStillSeen() {
    // Key 9 was at offset 1 when the scan began, and moves to 3 and then to 5.
    fetch(0, 1, 2);
    fetch(2, 2, 4);
    fetch(4, 3, 6);
    fetch(5, 9, 6);
    List<Integer> keys = new ArrayList<>();

    LogScanner.scan(consumer, LOG, 0, 2, record -> keys.add((int) record.key()[0]));

    assertThat(keys).containsExactly(1, 2, 3, 9);
  }

  private void fetch(long offset, int key, long logEnd) {
    consumer.schedulePollTask(
        () -> {
          consumer.updateEndOffsets(Map.of(LOG, logEnd));
          consumer.addRecord(
              new ConsumerRecord<>(LOG.topic(), 0, offset, new byte[] {(byte) key}, new byte[0]));
        });
  }
}
