package dev.muster.kit.streams;

import dev.muster.schemas.topics.Topic;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Publishes records in the transaction of the command at hand. */
public interface Outbox {
  <V extends SpecificRecord> void send(
      Topic<V> topic, @Nullable String key, V value, Header... headers);

  /** Sends to one partition, whatever the key. */
  <V extends SpecificRecord> void sendTo(Topic<V> topic, int partition, String key, V value);

  /** Makes known a broken invariant that the projector has worked around. */
  void survived(RuntimeException fault);
}
