package dev.muster.scheduler.intake;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.PartitionInfo;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/**
 * Finds where intake had got to when its group's offsets are gone. Each record that it has read
 * became a command or a rejection, and the last of those name their source.
 */
final class ResumePoints implements AutoCloseable {
  private static final long FIRST_STRETCH = 1_000;
  private static final Duration POLL = Duration.ofMillis(500);
  private static final Duration CLOCK_DIFFERENCE = Duration.ofMinutes(5);

  /** A record of the source was dealt with at that time. */
  private record Trace(int partition, long offset, long timeMs) {}

  private final Connection connection;
  private final Topic<?> source;
  private final Consumer<String, byte[]> consumer;

  ResumePoints(Connection connection, Topic<?> source) {
    this.connection = connection;
    this.source = source;
    this.consumer = connection.consumer();
  }

  /** For each partition the first offset that was not read, which retention may have removed. */
  Map<TopicPartition, Long> find(Set<TopicPartition> partitions) {
    Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
    Set<Integer> used = new HashSet<>();
    ends.forEach(
        (partition, end) -> {
          if (end > 0) {
            used.add(partition.partition());
          }
        });
    Map<Integer, Trace> last = new HashMap<>();
    if (!used.isEmpty()) {
      collect(Topic.ADMISSION, used, this::traceOfCommand, last);
      collect(Topic.REJECTIONS, used, this::traceOfRejection, last);
    }
    Map<TopicPartition, Long> points = new HashMap<>();
    ends.forEach(
        (partition, end) -> {
          Trace trace = last.get(partition.partition());
          boolean fits = trace != null && trace.offset() < end && !isMadeAnew(partition, trace);
          points.put(partition, trace != null && fits ? trace.offset() + 1 : 0);
        });
    return points;
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }

  /** In a topic that was deleted and made again, the trace's offset means another record. */
  private boolean isMadeAnew(TopicPartition partition, Trace trace) {
    OffsetAndTimestamp first = firstAfter(partition, 0);
    return first != null
        && first.offset() <= trace.offset()
        && first.timestamp() > trace.timeMs() + CLOCK_DIFFERENCE.toMillis();
  }

  /** Reads a topic from its end backwards, until it has a trace for each wanted partition. */
  private void collect(
      Topic<?> topic,
      Set<Integer> wanted,
      Function<ConsumerRecord<String, byte[]>, @Nullable Trace> traces,
      Map<Integer, Trace> last) {
    for (PartitionInfo info : consumer.partitionsFor(connection.name(topic))) {
      var partition = new TopicPartition(info.topic(), info.partition());
      consumer.assign(List.of(partition));
      long start = requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
      long to = requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
      Map<Integer, Trace> found = new HashMap<>();
      for (long stretch = FIRST_STRETCH;
          to > start && !found.keySet().containsAll(wanted);
          stretch *= 2) {
        long from = Math.max(start, to - stretch);
        read(partition, from, to, traces).forEach(found::putIfAbsent);
        to = from;
      }
      found.forEach(
          (key, trace) -> last.merge(key, trace, (a, b) -> a.offset() >= b.offset() ? a : b));
    }
  }

  private Map<Integer, Trace> read(
      TopicPartition partition,
      long from,
      long to,
      Function<ConsumerRecord<String, byte[]>, @Nullable Trace> traces) {
    Map<Integer, Trace> last = new HashMap<>();
    consumer.seek(partition, from);
    while (consumer.position(partition) < to) {
      for (ConsumerRecord<String, byte[]> record : consumer.poll(POLL)) {
        try {
          Trace trace = traces.apply(record);
          if (trace != null) {
            last.put(trace.partition(), trace);
          }
        } catch (BadRecordException e) {
          // Intake wrote no such record.
        }
      }
    }
    return last;
  }

  private @Nullable Trace traceOfCommand(ConsumerRecord<String, byte[]> record) {
    Command command = connection.decode(Topic.ADMISSION, record);
    if (command.getBody() instanceof Submit submit) {
      Origin origin = submit.getOrigin();
      return origin != null && origin.getTopic().equals(connection.name(source))
          ? new Trace(origin.getPartition(), origin.getOffset(), record.timestamp())
          : null;
    }
    if (source != Topic.CONTROL || !Screening.isOperators(command)) {
      return null;
    }
    Header header = record.headers().lastHeader(Screening.CONTROL_OFFSET);
    if (header != null) {
      return new Trace(0, Long.parseLong(new String(header.value(), UTF_8)), record.timestamp());
    }
    // Release 0.1.0 wrote no header, and passed each command on as it came.
    var control = new TopicPartition(connection.name(source), 0);
    OffsetAndTimestamp later = firstAfter(control, record.timestamp() + 1);
    long next =
        later != null
            ? later.offset()
            : requireNonNull(consumer.endOffsets(List.of(control)).get(control));
    return new Trace(0, next - 1, record.timestamp());
  }

  private @Nullable Trace traceOfRejection(ConsumerRecord<String, byte[]> record) {
    Rejection rejection = connection.decode(Topic.REJECTIONS, record);
    return rejection.getTopic().equals(connection.name(source))
        ? new Trace(rejection.getPartition(), rejection.getOffset(), record.timestamp())
        : null;
  }

  private @Nullable OffsetAndTimestamp firstAfter(TopicPartition partition, long timeMs) {
    return consumer.offsetsForTimes(Map.of(partition, timeMs)).get(partition);
  }
}
