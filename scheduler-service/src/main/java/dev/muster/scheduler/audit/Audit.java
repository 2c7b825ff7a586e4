package dev.muster.scheduler.audit;

import dev.muster.kit.store.MemoryStore;
import dev.muster.kit.streams.Delivery;
import dev.muster.scheduler.admission.Admission;
import dev.muster.scheduler.topology.Scheduler;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import java.util.Collections;
import java.util.Iterator;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/**
 * Decides every command again, on an empty store, and compares each event with the recorded one.
 */
public final class Audit {
  /**
   * What an audit found.
   *
   * @param commands how many were replayed
   * @param decisions how many recorded events the replay reproduced
   * @param pending replayed events that follow the last recorded one, as when the scheduler lags
   * @param difference the first, after which the audit stops; null if there is none
   */
  public record Result(
      long commands, long decisions, long pending, @Nullable Difference difference) {}

  private final Connection connection;
  private final Iterator<ConsumerRecord<String, byte[]>> commands;
  private final Admission admission = new Admission(new MemoryStore());
  private Iterator<Event> replayed = Collections.emptyIterator();
  private long replayedCommands;

  Audit(Connection connection, Iterator<ConsumerRecord<String, byte[]>> commands) {
    this.connection = connection;
    this.commands = commands;
  }

  /** Audits all that is committed now. The scheduler may be running. */
  public static Result run(Connection connection) {
    // In this order, so that each decision's command lies before the end of admission.
    try (var decisions = new TopicReader(connection, Topic.DECISIONS);
        var admission = new TopicReader(connection, Topic.ADMISSION)) {
      return new Audit(connection, new TopicScan(admission, connection.name(Topic.ADMISSION)))
          .compare(new TopicScan(decisions, connection.name(Topic.DECISIONS)));
    }
  }

  Result compare(Iterator<ConsumerRecord<String, byte[]>> decisions) {
    long same = 0;
    long lastOffset = -1;
    while (decisions.hasNext()) {
      ConsumerRecord<String, byte[]> record = decisions.next();
      lastOffset = record.offset();
      Event recorded = decode(Topic.DECISIONS, record);
      Event expected = nextReplayed();
      if (expected == null || !expected.equals(recorded)) {
        return new Result(
            replayedCommands, same, 0, Difference.between(lastOffset, recorded, expected));
      }
      same++;
    }
    if (replayed.hasNext()) {
      // One command's events commit together, so lag cannot explain this.
      Difference missing = Difference.between(lastOffset + 1, null, replayed.next());
      return new Result(replayedCommands, same, 0, missing);
    }
    long pending = 0;
    while (nextReplayed() != null) {
      pending++;
    }
    return new Result(replayedCommands, same, pending, null);
  }

  private @Nullable Event nextReplayed() {
    while (!replayed.hasNext() && commands.hasNext()) {
      ConsumerRecord<String, byte[]> record = commands.next();
      int size = record.value() == null ? 0 : record.value().length;
      Delivery delivery =
          new Delivery(record.topic(), 0, record.offset(), record.timestamp(), size);
      replayed = Scheduler.decide(admission, decode(Topic.ADMISSION, record), delivery).iterator();
      replayedCommands++;
    }
    return replayed.hasNext() ? replayed.next() : null;
  }

  private <V extends SpecificRecord> @Nullable V decode(
      Topic<V> topic, ConsumerRecord<String, byte[]> record) {
    try {
      return connection.decode(topic, record);
    } catch (BadRecordException e) {
      return null;
    }
  }
}
