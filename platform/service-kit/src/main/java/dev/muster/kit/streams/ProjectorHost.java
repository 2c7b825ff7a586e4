package dev.muster.kit.streams;

import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.store.Key;
import dev.muster.kit.streams.StreamsOutbox.Outgoing;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.TopicRetention;
import dev.muster.schemas.wire.AvroSerde;
import dev.muster.schemas.wire.BadRecordException;
import java.util.OptionalLong;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.processor.api.RecordMetadata;

/** The Streams processor around a {@link Projector}. */
@SuppressWarnings("NullAway.Init") // Streams calls init before anything else.
final class ProjectorHost<C extends SpecificRecord>
    implements Processor<byte[], byte[], String, Outgoing>, BeforeCommit.Listener {
  private static final Key LAST_WRITE = Key.of('%');

  private final Projection<C> projection;
  private final Connection connection;
  private final AvroSerde<C> commands;
  private final PendingCommits pending;
  private final InputLog log;
  private final Incidents incidents;
  private ProcessorContext<String, Outgoing> context;
  private InputPosition position;
  private Projector<C> projector;
  private Alarm alarm;
  private CommitTrigger commits;
  private StreamsStore store;
  private StreamsOutbox outbox;

  ProjectorHost(
      Projection<C> projection,
      Connection connection,
      PendingCommits pending,
      InputLog log,
      Incidents incidents) {
    this.log = log;
    this.incidents = incidents;
    this.pending = pending;
    this.projection = projection;
    this.connection = connection;
    this.commands = connection.serde(projection.input());
  }

  @Override
  public void init(ProcessorContext<String, Outgoing> context) {
    this.context = context;
    store = new StreamsStore(context.getStateStore(Projection.STORE));
    var partition =
        new TopicPartition(connection.name(projection.input()), context.taskId().partition());
    position = new InputPosition(store, partition, log, incidents);
    projector = projection.projectors().apply(store);
    AheadOfCommit ahead =
        projector
            .resultsAhead()
            .filter(topic -> !log.equals(InputLog.WHOLE))
            .map(topic -> new AheadOfCommit(connection, projection, topic))
            .orElse(null);
    commits = new CommitTrigger(context, pending);
    outbox = new StreamsOutbox(context, connection, commits, ahead, this::survived);
    if (outbox.goesAhead()) {
      // The last owner may have sent reports of commands that this one has yet to decide again.
      pending.applying(partition.partition(), log.lastRecord(partition));
    }
    context.<BeforeCommit>getStateStore(BeforeCommit.NAME).calls(this, context);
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
    // First, so that a query that follows what goes ahead waits for the commit.
    long before = pending.applied(source.partition());
    pending.applying(source.partition(), source.offset());
    outbox.at(source.offset(), record.timestamp());
    int size = record.value() == null ? 0 : record.value().length;
    Delivery delivery =
        new Delivery(source.topic(), source.partition(), source.offset(), record.timestamp(), size);
    deliver(record, delivery);
    long nowMs = context.currentSystemTimeMs();
    if (outbox.wasRoutine()) {
      pending.withdraw(source.partition(), before);
    } else {
      commits.applied(nowMs);
    }
    OptionalLong batchEnd = BatchEnds.endAfter(record.headers());
    if (batchEnd.isPresent()) {
      position.pass(batchEnd.getAsLong());
      projector.afterBatch(delivery, outbox);
      alarm.set(projector.nextClockMs());
      outbox.sendWhatGoesAhead();
      if (outbox.hasOpenedTransaction() || store.hasOpenedTransaction()) {
        commits.opened(nowMs);
      }
      commits.commitIfDue(nowMs);
    } else {
      commits.commitIfOverdue(nowMs);
    }
  }

  @Override
  public void beforeCommit() {
    store.flush();
    outbox.flush();
  }

  @Override
  public void afterCommit() {
    if (!store.isFlushed()) {
      throw new IllegalStateException("Kafka Streams committed without the waiting writes");
    }
    outbox.committed();
    store.committed();
    commits.reset();
  }

  @Override
  public void close() {
    // Streams also closes a processor whose init never ran.
    if (outbox != null) {
      commits.reset();
      outbox.close();
      projector.close();
    }
  }

  private void survived(RuntimeException fault) {
    String message = "an invariant was broken at offset " + position.applied() + " of its input";
    incidents.report(Incidents.Kind.BROKEN_INVARIANT, message, fault);
  }

  private void deliver(Record<byte[], byte[]> record, Delivery delivery) {
    C command;
    try {
      command = commands.decode(record.value(), record.headers());
    } catch (BadRecordException e) {
      outbox.commitSoon();
      incidents.report(Incidents.Kind.UNREADABLE_INPUT, "skipped the unreadable " + delivery, e);
      projector.unreadable(delivery, outbox);
      return;
    }
    if (projector.isAwaited(command)) {
      outbox.commitSoon();
    }
    projector.apply(command, delivery, outbox);
  }

  private void onClock(long nowMs) {
    outbox.at(position.applied(), nowMs);
    projector.onClock(nowMs, outbox);
    alarm.set(projector.nextClockMs());
    outbox.sendWhatGoesAhead();
    commits.applied(nowMs);
    commits.commitIfDue(nowMs);
  }
}
