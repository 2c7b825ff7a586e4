package dev.muster.kit.streams;

import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.store.Key;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicRetention;
import dev.muster.schemas.wire.AvroSerde;
import dev.muster.schemas.wire.BadRecordException;
import java.util.Map;
import java.util.OptionalLong;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;
import org.jspecify.annotations.Nullable;

/** The Streams processor around a {@link Projector}. */
@SuppressWarnings("NullAway.Init") // Streams calls init before anything else.
final class ProjectorHost<C extends SpecificRecord>
    implements Processor<byte[], byte[], String, ProjectorHost.Outgoing>, Outbox {

  @SuppressWarnings("ArrayRecordComponent") // It only passes from the processor to the sink.
  record Outgoing(String topic, @Nullable Integer partition, byte[] bytes) {}

  private static final Key LAST_WRITE = Key.of('%');

  private final Projection<C> projection;
  private final Connection connection;
  private final AvroSerde<C> commands;
  private final Map<Integer, Long> deferred;
  private final InputLog log;
  private final Incidents incidents;
  private ProcessorContext<String, Outgoing> context;
  private InputPosition position;
  private Projector<C> projector;
  private Alarm alarm;
  private long timeMs;
  private long sent;
  private boolean awaited;

  ProjectorHost(
      Projection<C> projection,
      Connection connection,
      Map<Integer, Long> deferred,
      InputLog log,
      Incidents incidents) {
    this.log = log;
    this.incidents = incidents;
    this.deferred = deferred;
    this.projection = projection;
    this.connection = connection;
    this.commands = connection.serde(projection.input());
  }

  @Override
  public void init(ProcessorContext<String, Outgoing> context) {
    this.context = context;
    var store = new StreamsStore(context.getStateStore(Projection.STORE));
    context.<BeforeCommit>getStateStore(BeforeCommit.NAME).flushes(store);
    var partition =
        new TopicPartition(connection.name(projection.input()), context.taskId().partition());
    position = new InputPosition(store, partition, log, incidents);
    projector = projection.projectors().apply(store);
    alarm = new Alarm(context, this::onClock);
    // Streams does not tell the time yet, so the projector is first asked when this rings.
    alarm.set(0);
    context.schedule(
        TopicRetention.CHANGELOG_WRITES,
        PunctuationType.WALL_CLOCK_TIME,
        nowMs -> store.putNumber(LAST_WRITE, nowMs));
  }

  @Override
  public void process(Record<byte[], byte[]> record) {
    RecordMetadata source = context.recordMetadata().orElseThrow();
    if (!position.advanceTo(source.offset())) {
      return;
    }
    timeMs = record.timestamp();
    int size = record.value() == null ? 0 : record.value().length;
    Delivery delivery =
        new Delivery(source.topic(), source.partition(), source.offset(), timeMs, size);
    deliver(record, delivery);
    OptionalLong batchEnd = BatchEnds.endAfter(record.headers());
    if (batchEnd.isPresent()) {
      position.pass(batchEnd.getAsLong());
      projector.afterBatch(delivery, this);
      alarm.set(projector.nextClockMs());
      if (awaited) {
        awaited = false;
        context.commit();
      } else {
        deferred.put(source.partition(), source.offset());
      }
    }
  }

  @Override
  public void close() {
    // Streams also closes a processor whose init never ran.
    if (projector != null) {
      projector.close();
    }
  }

  @Override
  public <V extends SpecificRecord> void send(
      Topic<V> topic, @Nullable String key, V value, Header... headers) {
    forward(topic, null, key, value, headers);
  }

  @Override
  public <V extends SpecificRecord> void sendTo(
      Topic<V> topic, int partition, String key, V value) {
    forward(topic, partition, key, value);
  }

  @Override
  public void survived(RuntimeException fault) {
    String message = "an invariant was broken at offset " + position.applied() + " of its input";
    incidents.report(Incidents.Kind.BROKEN_INVARIANT, message, fault);
  }

  private void deliver(Record<byte[], byte[]> record, Delivery delivery) {
    C command;
    try {
      command = commands.decode(record.value(), record.headers());
    } catch (BadRecordException e) {
      awaited = true;
      incidents.report(Incidents.Kind.UNREADABLE_INPUT, "skipped the unreadable " + delivery, e);
      projector.unreadable(delivery, this);
      return;
    }
    awaited |= projector.isAwaited(command);
    projector.apply(command, delivery, this);
  }

  private void onClock(long nowMs) {
    long before = sent;
    timeMs = nowMs;
    projector.onClock(nowMs, this);
    alarm.set(projector.nextClockMs());
    if (sent > before) {
      context.commit();
    }
  }

  private <V extends SpecificRecord> void forward(
      Topic<V> topic,
      @Nullable Integer partition,
      @Nullable String key,
      V value,
      Header... headers) {
    byte[] bytes = connection.serde(topic).encode(value);
    Outgoing outgoing = new Outgoing(connection.name(topic), partition, bytes);
    context.forward(new Record<>(key, outgoing, timeMs, new RecordHeaders(headers)));
    sent++;
  }
}
