package dev.muster.kit.streams;

import dev.muster.schemas.topics.Connection;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/** Asks the brokers about a partition of a service's input. */
@FunctionalInterface
interface InputLog {
  /** For a topology that runs without a broker. */
  InputLog WHOLE = partition -> new Offsets(0, Long.MAX_VALUE, 0);

  /** The first offset that is kept, the next to be written, and the group's, or 0 without one. */
  record Offsets(long start, long end, long committed) {}

  Offsets offsets(TopicPartition partition);

  static InputLog of(Connection connection, String group) {
    return partition -> {
      Admin admin = connection.admin();
      try {
        var start = admin.listOffsets(Map.of(partition, OffsetSpec.earliest()));
        var end = admin.listOffsets(Map.of(partition, OffsetSpec.latest()));
        OffsetAndMetadata committed =
            await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata())
                .get(partition);
        return new Offsets(
            await(start.partitionResult(partition)).offset(),
            await(end.partitionResult(partition)).offset(),
            committed == null ? 0 : committed.offset());
      } finally {
        admin.close(Duration.ZERO);
      }
    };
  }

  /** Kafka's failure is the cause of what this throws, and tells an outage from a missing right. */
  private static <T> T await(KafkaFuture<T> answer) {
    return answer.toCompletionStage().toCompletableFuture().join();
  }
}
