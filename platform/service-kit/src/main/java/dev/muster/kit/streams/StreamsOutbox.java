package dev.muster.kit.streams;

import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;

/** Puts each record in the state's transaction, or ahead of it. */
final class StreamsOutbox implements Outbox, AutoCloseable {
  @SuppressWarnings("ArrayRecordComponent") // It only passes from the processor to the sink.
  record Outgoing(String topic, @Nullable Integer partition, byte[] bytes) {}

  private final ProcessorContext<String, Outgoing> context;
  private final Connection connection;
  private final CommitTrigger commits;
  private final @Nullable AheadOfCommit ahead;
  private final Consumer<RuntimeException> faults;
  private final Set<Topic<?>> held = new HashSet<>();
  private final List<Record<String, Outgoing>> routine = new ArrayList<>();
  private long offset;
  private long timeMs;
  private boolean sentRoutine;

  StreamsOutbox(
      ProcessorContext<String, Outgoing> context,
      Connection connection,
      CommitTrigger commits,
      @Nullable AheadOfCommit ahead,
      Consumer<RuntimeException> faults) {
    this.context = context;
    this.connection = connection;
    this.commits = commits;
    this.ahead = ahead;
    this.faults = faults;
  }

  /** Names the cause of what is sent from now on. */
  void at(long commandOffset, long commandTimeMs) {
    offset = commandOffset;
    timeMs = commandTimeMs;
    sentRoutine = false;
  }

  @Override
  public <V extends SpecificRecord> void send(
      Topic<V> topic, @Nullable String key, V value, Header... headers) {
    sendLazily(topic, key, value, headers);
    if (ahead != null && ahead.takesResultsOf(topic)) {
      ahead.hurryResults();
    }
  }

  @Override
  public <V extends SpecificRecord> void sendLazily(
      Topic<V> topic, @Nullable String key, V value, Header... headers) {
    byte[] bytes = connection.serde(topic).encode(value);
    if (ahead != null && ahead.takesResultsOf(topic)) {
      ahead.addResult(
          offset,
          new ProducerRecord<>(connection.name(topic), null, timeMs, key, bytes, List.of(headers)));
    } else {
      forward(topic, null, key, bytes, headers);
    }
  }

  @Override
  public <V extends SpecificRecord> void sendRoutine(
      Topic<V> topic, @Nullable String key, V value) {
    if (ahead == null || hasOpenedTransaction()) {
      send(topic, key, value);
    } else {
      var outgoing =
          new Outgoing(connection.name(topic), null, connection.serde(topic).encode(value));
      routine.add(new Record<>(key, outgoing, timeMs));
      sentRoutine = true;
    }
  }

  @Override
  public <V extends SpecificRecord> void sendTo(
      Topic<V> topic, int partition, @Nullable String key, V value) {
    if (ahead != null && !holds(topic)) {
      // Two producers keep no order between them.
      ahead.flushMessages();
    }
    commits.awaited();
    forward(topic, partition, key, connection.serde(topic).encode(value));
  }

  @Override
  public <V extends SpecificRecord> void sendAhead(
      Topic<V> topic, int partition, @Nullable String key, V value) {
    sendAheadLazily(topic, partition, key, value);
    if (ahead != null) {
      ahead.hurryMessages();
    }
  }

  @Override
  public <V extends SpecificRecord> void sendAheadLazily(
      Topic<V> topic, int partition, @Nullable String key, V value) {
    if (ahead == null || holds(topic)) {
      sendTo(topic, partition, key, value);
    } else {
      byte[] bytes = connection.serde(topic).encode(value);
      ahead.addMessage(new ProducerRecord<>(connection.name(topic), partition, key, bytes));
    }
  }

  @Override
  public boolean holds(Topic<?> topic) {
    return held.contains(topic);
  }

  @Override
  public void commitSoon() {
    commits.awaited();
  }

  @Override
  public void commitPromptly() {
    commits.followed();
  }

  @Override
  public void survived(RuntimeException fault) {
    faults.accept(fault);
  }

  boolean hasOpenedTransaction() {
    return !held.isEmpty();
  }

  /** Whether the command at hand has sent its routine record, and no other. */
  boolean wasRoutine() {
    return sentRoutine && !hasOpenedTransaction();
  }

  boolean goesAhead() {
    return ahead != null;
  }

  void sendWhatGoesAhead() {
    if (ahead != null) {
      ahead.send();
    }
  }

  void flush() {
    forwardRoutine();
    if (ahead != null) {
      ahead.flush();
    }
  }

  void committed() {
    held.clear();
  }

  @Override
  public void close() {
    if (ahead != null) {
      ahead.close();
    }
  }

  private void forward(
      Topic<?> topic,
      @Nullable Integer partition,
      @Nullable String key,
      byte[] bytes,
      Header... headers) {
    held.add(topic);
    forwardRoutine();
    Outgoing outgoing = new Outgoing(connection.name(topic), partition, bytes);
    context.forward(new Record<>(key, outgoing, timeMs, new RecordHeaders(headers)));
  }

  private void forwardRoutine() {
    if (!routine.isEmpty()) {
      routine.forEach(context::forward);
      routine.clear();
    }
  }
}
