package dev.muster.trigger.state;

import dev.muster.kit.metrics.Incidents;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.jspecify.annotations.Nullable;

/**
 * What the parts of one instance share.
 *
 * @param producer writes outside any transaction
 * @param instanceId the same after a restart, and different between instances
 */
public record TriggerContext(
    Connection connection,
    Admin admin,
    Producer<byte[], byte[]> producer,
    TriggerStates states,
    Incidents incidents,
    String instanceId) {
  /** Every group and transactional id of the service begins with the namespace and this. */
  public static final String PREFIX = "triggers-";

  /** The consumer group of one part of a trigger. */
  public String group(String trigger, String part) {
    return connection.namespace().qualify(PREFIX + trigger + "." + part);
  }

  /** A member of that group, whose listener must place each partition that it is given. */
  public Consumer<byte[], byte[]> member(String group) {
    return connection.byteConsumer(
        Map.of(
            ConsumerConfig.GROUP_ID_CONFIG,
            group,
            ConsumerConfig.GROUP_INSTANCE_ID_CONFIG,
            instanceId,
            ConsumerConfig.AUTO_OFFSET_RESET_CONFIG,
            "none",
            // A fetch that waits holds up the next one, as for a partition that was paused.
            ConsumerConfig.FETCH_MAX_WAIT_MS_CONFIG,
            500,
            // Taking over can mean reading much of a topic between two polls.
            ConsumerConfig.MAX_POLL_INTERVAL_MS_CONFIG,
            (int) Duration.ofHours(1).toMillis()));
  }

  public ProducerRecord<byte[], byte[]> record(Rejection rejection, byte @Nullable [] key) {
    return new ProducerRecord<>(
        connection.name(Topic.REJECTIONS),
        key,
        connection.serde(Topic.REJECTIONS).encode(rejection));
  }
}
