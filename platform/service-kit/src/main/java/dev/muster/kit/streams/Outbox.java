package dev.muster.kit.streams;

import dev.muster.schemas.topics.Topic;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Publishes records, as a rule in the transaction of the command at hand. Only a projector that
 * {@linkplain Projector#resultsAhead acts ahead} sends any before the commit.
 */
public interface Outbox {
  <V extends SpecificRecord> void send(
      Topic<V> topic, @Nullable String key, V value, Header... headers);

  /** Sends a result that nobody waits for, and that may share a later one's transaction. */
  default <V extends SpecificRecord> void sendLazily(
      Topic<V> topic, @Nullable String key, V value, Header... headers) {
    send(topic, key, value, headers);
  }

  /**
   * Sends the one record of a routine command, which changes nothing that anyone waits for. It
   * opens no transaction, and goes with the next record or commit.
   */
  default <V extends SpecificRecord> void sendRoutine(
      Topic<V> topic, @Nullable String key, V value) {
    send(topic, key, value);
  }

  /** Sends a message to one partition, whatever the key. It is committed at once. */
  <V extends SpecificRecord> void sendTo(
      Topic<V> topic, int partition, @Nullable String key, V value);

  /**
   * Sends a message at once, unless one of {@link #sendTo} is before it and not yet committed.
   * After a crash it may come again, so its reader must drop repeats.
   */
  default <V extends SpecificRecord> void sendAhead(
      Topic<V> topic, int partition, @Nullable String key, V value) {
    sendTo(topic, partition, key, value);
  }

  /** Like {@link #sendAhead}, for a message that may wait for the next one, or for the commit. */
  default <V extends SpecificRecord> void sendAheadLazily(
      Topic<V> topic, int partition, @Nullable String key, V value) {
    sendAhead(topic, partition, key, value);
  }

  /** Whether a record that was sent to this topic waits for the state's commit. */
  default boolean holds(Topic<?> topic) {
    return false;
  }

  /** Commits as soon as the input runs dry, because someone waits for what was sent. */
  default void commitSoon() {}

  /** Commits within a fifth of a second, because someone may follow what was sent. */
  default void commitPromptly() {}

  /** Makes known a broken invariant that the projector has worked around. */
  void survived(RuntimeException fault);
}
