package dev.muster.trigger.sink;

import static java.util.Objects.requireNonNull;

import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.Committer;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.RetryLoop;
import dev.muster.trigger.state.TriggerContext;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Follows one trigger's tasks in {@code decisions}, whose one partition the group gives to one
 * instance. Results commit together with the progress that counts them, so each is written once.
 */
public final class ResultFollower implements RetryLoop.Work, ConsumerRebalanceListener {
  private static final Duration POLL = Duration.ofMillis(500);

  /** Results that come within this time share a transaction. */
  private static final Duration LINGER = Duration.ofMillis(50);

  /** The progress lists every pending task, so with many it is stored less often. */
  private static final Duration LINGER_PER_TASK = Duration.ofNanos(10_000);

  private static final Duration IDLE_COMMIT = Duration.ofMinutes(1);

  private final TriggerContext context;
  private final Trigger trigger;
  private final ResultSink sink;
  private final String group;
  private final TopicPartition decisions;
  private final Consumer<byte[], byte[]> consumer;
  private @Nullable Turn turn;

  /** What this instance holds for as long as it has the partition. */
  private static final class Turn {
    final Committer committer;
    final Deliveries deliveries;
    long committedAt = System.nanoTime();
    long committedPosition = -1;
    long lingerNanos;
    boolean changed = true;

    Turn(Committer committer, Deliveries deliveries) {
      this.committer = committer;
      this.deliveries = deliveries;
    }
  }

  public ResultFollower(TriggerContext context, Trigger trigger, ResultSink sink) {
    this.context = context;
    this.trigger = trigger;
    this.sink = sink;
    this.group = context.group(trigger.name(), "results");
    this.decisions = new TopicPartition(context.connection().name(Topic.DECISIONS), 0);
    this.consumer = context.member(group);
    consumer.subscribe(List.of(decisions.topic()), this);
  }

  @Override
  public void step() {
    ConsumerRecords<byte[], byte[]> records = poll();
    Turn held = turn;
    if (held == null) {
      return;
    }
    for (ConsumerRecord<byte[], byte[]> record : records) {
      held.changed |= held.deliveries.observe(record);
    }
    if (!records.isEmpty()) {
      held.deliveries.reached(records.records(decisions).getLast());
    }
    long waited = System.nanoTime() - held.committedAt;
    if (waited < held.lingerNanos) {
      return;
    }
    List<ProducerRecord<byte[], byte[]>> writes = new ArrayList<>();
    long position = consumer.position(decisions);
    if (held.deliveries.deliver(writes)
        || held.changed
        || (waited > IDLE_COMMIT.toNanos() && position != held.committedPosition)) {
      commit(held, writes, position);
    }
  }

  @Override
  public @Nullable String problem() {
    return turn == null ? null : turn.deliveries.problem();
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return;
    }
    var committer = new Committer(context.connection(), group);
    try {
      context.states().catchUp();
      TriggerProgress stored =
          context.states().get(trigger.name(), TriggerProgress.class).orElseGet(this::first);
      consumer.seek(decisions, stored.getPosition());
      turn = new Turn(committer, new Deliveries(context, trigger, sink, stored));
    } catch (RuntimeException e) {
      committer.close();
      throw e;
    }
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    if (turn != null) {
      turn.committer.close();
      turn = null;
    }
  }

  @Override
  public void close() {
    try (sink) {
      onPartitionsRevoked(List.of(decisions));
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private TriggerProgress first() {
    Admin admin = context.admin();
    return TriggerProgress.newBuilder()
        .setPosition(KafkaCalls.endOf(admin, decisions.topic()))
        .setDecided(KafkaCalls.endOf(admin, context.connection().name(Topic.ADMISSION)) - 1)
        .build();
  }

  private ConsumerRecords<byte[], byte[]> poll() {
    try {
      boolean due = turn != null && (turn.changed || turn.deliveries.hasResults());
      return consumer.poll(due ? LINGER : POLL);
    } catch (OffsetOutOfRangeException e) {
      long lost = requireNonNull(e.offsetOutOfRangePartitions().get(decisions));
      long start = requireNonNull(consumer.beginningOffsets(List.of(decisions)).get(decisions));
      context.incidents().reportLoss(decisions.toString(), lost, start);
      consumer.seek(decisions, start);
      requireNonNull(turn).deliveries.abandonRunning();
      return ConsumerRecords.empty();
    }
  }

  private void commit(Turn held, List<ProducerRecord<byte[], byte[]>> writes, long position) {
    TriggerProgress progress = held.deliveries.progress(position);
    writes.add(context.states().record(trigger.name(), progress));
    // Nothing goes on from the group's offset. It tells others which decisions are still needed.
    long needed = progress.getOpen().isEmpty() ? position : progress.getOpen().getFirst();
    held.committer.commit(writes, Map.of(decisions, new OffsetAndMetadata(needed)), consumer);
    held.committedAt = System.nanoTime();
    held.committedPosition = position;
    held.lingerNanos = LINGER.plus(LINGER_PER_TASK.multipliedBy(progress.getPending())).toNanos();
    held.changed = false;
  }
}
