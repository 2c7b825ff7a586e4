package dev.muster.index.feed;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import dev.muster.schemas.topics.Connection;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.TopicPartition;

/** Asks the brokers where topics begin and end, and tells them how far the index has read. */
final class LogOffsets implements AutoCloseable {
  private final Admin admin;

  LogOffsets(Connection connection) {
    admin = connection.admin();
  }

  List<TopicPartition> partitionsOf(String topic) {
    return await(requireNonNull(admin.describeTopics(List.of(topic)).topicNameValues().get(topic)))
        .partitions()
        .stream()
        .map(each -> new TopicPartition(topic, each.partition()))
        .toList();
  }

  Map<TopicPartition, Long> starts(Collection<TopicPartition> partitions) {
    return list(partitions, OffsetSpec.earliest());
  }

  /** Open transactions are included, so a reader that gets there has missed nothing before now. */
  Map<TopicPartition, Long> ends(Collection<TopicPartition> partitions) {
    return list(partitions, OffsetSpec.latest());
  }

  void commit(String group, Map<TopicPartition, Long> positions) {
    var offsets =
        positions.entrySet().stream()
            .collect(toMap(Map.Entry::getKey, each -> new OffsetAndMetadata(each.getValue())));
    await(admin.alterConsumerGroupOffsets(group, offsets).all());
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
  }

  private Map<TopicPartition, Long> list(Collection<TopicPartition> partitions, OffsetSpec which) {
    var asked = partitions.stream().collect(toMap(each -> each, each -> which));
    return await(admin.listOffsets(asked).all()).entrySet().stream()
        .collect(toMap(Map.Entry::getKey, each -> each.getValue().offset()));
  }

  private static <T> T await(KafkaFuture<T> answer) {
    return answer.toCompletionStage().toCompletableFuture().join();
  }
}
