package dev.muster.trigger.sink;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.kit.metrics.Incidents;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.erasure.Erased;
import dev.muster.schemas.request.Rejections;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.Destination;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.TriggerContext;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Counts a trigger's decisions and hands its results to the sink, between two commits. */
final class Deliveries {
  /** Leaves time to read decisions and to commit while a sink is slow. */
  private static final Duration TURN = Duration.ofSeconds(1);

  /** One transaction must be able to write this much before it times out. */
  private static final int TURN_BYTES = 8 * 1024 * 1024;

  private final TriggerContext context;
  private final Trigger trigger;
  private final ResultSink sink;
  private final TriggerProgress progress;
  private final PendingTasks pending;
  private long retryAt = System.nanoTime();

  /** Goes on from stored progress, whose pending tasks it reads back from {@code decisions}. */
  Deliveries(TriggerContext context, Trigger trigger, ResultSink sink, TriggerProgress stored) {
    this.context = context;
    this.trigger = trigger;
    this.sink = sink;
    this.progress = TriggerProgress.newBuilder(stored).build();
    this.pending = new PendingTasks(trigger.to() != null);
    if (!stored.getOpen().isEmpty()) {
      restore(stored.getOpen());
    }
    if (pending.backlog() < stored.getBacklog()) {
      String loss = "results of the trigger " + trigger.name() + " were deleted undelivered";
      context.incidents().report(Incidents.Kind.INPUT_LOST, loss, null);
    }
  }

  /** Says whether the decision is about one of this trigger's ids. */
  boolean observe(ConsumerRecord<byte[], byte[]> record) {
    if (record.key() == null || !new String(record.key(), UTF_8).startsWith(trigger.idPrefix())) {
      return false;
    }
    Event event = context.connection().decode(Topic.DECISIONS, record);
    Triggered triggered = event.getTrigger();
    if (triggered != null) {
      pending.add(record.offset(), event);
      count(event, triggered);
    } else if (event.getBody() instanceof Erased) {
      pending.forget(requireNonNull(event.getTaskId()));
    }
    if (!hasResults()) {
      progress.setProblem(null);
    }
    return true;
  }

  /** Notes the last decision that was read, whoever it is about. */
  void reached(ConsumerRecord<byte[], byte[]> last) {
    progress.setDecided(context.connection().decode(Topic.DECISIONS, last).getOffset());
  }

  void abandonRunning() {
    pending.abandonRunning();
  }

  boolean hasResults() {
    return pending.backlog() > 0;
  }

  /** Says whether the progress has changed. */
  boolean deliver(List<ProducerRecord<byte[], byte[]>> writes) {
    long began = System.nanoTime();
    int before = pending.size();
    String problem = progress.getProblem();
    try {
      long bytes = 0;
      while (began - retryAt >= 0
          && System.nanoTime() - began < TURN.toNanos()
          && bytes < TURN_BYTES) {
        TriggerResult result = pending.next();
        int written = writes.size();
        if (result == null || !offer(result, writes)) {
          break;
        }
        for (ProducerRecord<byte[], byte[]> write : writes.subList(written, writes.size())) {
          bytes += write.value() == null ? 0 : write.value().length;
        }
        pending.removeNext();
        progress.setProblem(null);
      }
    } catch (InterruptException e) {
      throw e;
    } catch (RuntimeException e) {
      progress.setProblem(Texts.brief(requireNonNullElse(e.getMessage(), e.toString()), 400));
      retryAt = System.nanoTime() + TURN.toNanos();
    }
    return pending.size() != before || !Objects.equals(problem, progress.getProblem());
  }

  @Nullable String problem() {
    return progress.getProblem();
  }

  /** The row to store, once {@code decisions} has been read up to that position. */
  TriggerProgress progress(long position) {
    List<Long> distances = new ArrayList<>(pending.offsets().size());
    long previous = 0;
    for (long offset : pending.offsets()) {
      distances.add(offset - previous);
      previous = offset;
    }
    progress.setPosition(position);
    progress.setOpen(distances);
    progress.setPending(pending.size());
    progress.setBacklog(pending.backlog());
    return progress;
  }

  private boolean offer(TriggerResult result, List<ProducerRecord<byte[], byte[]>> writes) {
    Destination to = trigger.to();
    try {
      return to == null
          || result.shape(to).map(value -> sink.offer(result, value, writes)).orElse(true);
    } catch (InvalidInputException e) {
      String id = result.report().getTaskId();
      Rejection rejection =
          Rejections.of(
              requireNonNullElse(result.trigger().getSource(), new Origin("", 0, 0L)),
              result.withSource().toString().getBytes(UTF_8),
              RefusalCode.INVALID,
              "trigger " + trigger.name() + " cannot deliver this result: " + e.getMessage(),
              Instant.now());
      rejection.setTaskId(id);
      writes.add(context.record(rejection, id.getBytes(UTF_8)));
      progress.setUndeliverable(progress.getUndeliverable() + 1);
      return true;
    }
  }

  private void count(Event event, Triggered triggered) {
    if (event.getBody() instanceof Report report) {
      long cost = report.getUsage().getCostMicros() - triggered.getEarlierCostMicros();
      progress.setCostMicros(progress.getCostMicros() + cost);
      switch (report.getStatus()) {
        case SUCCEEDED -> progress.setSucceeded(progress.getSucceeded() + 1);
        case PARTIAL -> progress.setPartial(progress.getPartial() + 1);
        case FAILED, UNKNOWN -> progress.setFailed(progress.getFailed() + 1);
      }
      return;
    }
    progress.setAccepted(progress.getAccepted() + 1);
    Origin source = triggered.getSource();
    if (source != null) {
      String partition = triggered.getTopicId() + "/" + source.getPartition();
      progress.getTaken().merge(partition, source.getOffset() + 1, Math::max);
    }
  }

  /**
   * A task whose acceptance Kafka has deleted loses its place, and its result is still delivered.
   */
  private void restore(List<Long> distances) {
    Connection connection = context.connection();
    try (var reader = new TopicReader(connection, Topic.DECISIONS)) {
      Deque<ConsumerRecord<String, byte[]>> read = new ArrayDeque<>();
      long offset = 0;
      for (long distance : distances) {
        offset += distance;
        while (read.isEmpty() || read.getFirst().offset() < offset) {
          if (read.isEmpty()) {
            reader.seek(offset);
            reader.poll(TURN).forEach(read::add);
            if (read.isEmpty() && reader.isCaughtUp()) {
              return;
            }
          } else {
            read.removeFirst();
          }
        }
        if (read.getFirst().offset() == offset) {
          pending.add(offset, connection.decode(Topic.DECISIONS, read.getFirst()));
        }
      }
    }
  }
}
