package dev.muster.trigger.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Submit;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.schemas.trigger.WebhookPosition;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.state.Committer;
import dev.muster.trigger.state.RetryLoop;
import dev.muster.trigger.state.TriggerContext;
import dev.muster.trigger.state.TriggerStates;
import dev.muster.trigger.task.TaskSubmitter;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Submits a trigger's requests from {@code webhook-calls} in order, on the one instance that its
 * group picks. They wait there while it is paused or full, since GitHub sends no call twice.
 */
public final class WebhookQueue implements RetryLoop.Work, ConsumerRebalanceListener {
  private static final Duration POLL = Duration.ofMillis(500);

  /** How often it stores that it has passed the calls of other triggers. */
  private static final Duration IDLE_COMMIT = Duration.ofMinutes(1);

  private final TriggerContext context;
  private final TriggerStates states;
  private final Trigger trigger;
  private final String group;
  private final TopicPartition calls;
  private final TaskSubmitter submitter;
  private final Consumer<byte[], byte[]> consumer;
  private final Deque<ConsumerRecord<byte[], byte[]>> fetched = new ArrayDeque<>();

  private @Nullable Committer committer;
  private long committed = -1;
  private long committedAt;

  public WebhookQueue(TriggerContext context, Trigger trigger) {
    this.context = context;
    this.states = context.states();
    this.trigger = trigger;
    this.group = context.group(trigger.name(), "calls");
    this.calls = new TopicPartition(context.connection().name(Topic.WEBHOOK_CALLS), 0);
    this.submitter = new TaskSubmitter(context.connection(), states);
    this.consumer = context.member(group);
    consumer.subscribe(List.of(calls.topic()), this);
  }

  @Override
  public void step() {
    fetch();
    Committer held = committer;
    if (held == null) {
      return;
    }
    boolean took = !fetched.isEmpty() && states.await(() -> room() > 0, POLL) && take();
    long next = fetched.isEmpty() ? consumer.position(calls) : fetched.getFirst().offset();
    boolean due = took || committed < 0 || System.nanoTime() - committedAt > IDLE_COMMIT.toNanos();
    if (due && next != committed) {
      var records = List.of(states.record(trigger.name(), new WebhookPosition(next)));
      held.commit(records, Map.of(calls, new OffsetAndMetadata(next)), consumer);
      committed = next;
      committedAt = System.nanoTime();
    }
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return;
    }
    committer = new Committer(context.connection(), group);
    states.catchUp();
    long decided = states.awaitProgress(trigger.name()).getDecided();
    submitter.takeOver(RecentSubmits.read(context, trigger, "", decided).offsets());
    var stored = states.get(trigger.name(), WebhookPosition.class);
    consumer.seek(calls, stored.map(WebhookPosition::getNext).orElseGet(this::start));
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    if (committer != null) {
      committer.close();
    }
    committer = null;
    committed = -1;
    fetched.clear();
  }

  @Override
  public void close() {
    try (submitter) {
      onPartitionsRevoked(List.of(calls));
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private void fetch() {
    if (fetched.isEmpty()) {
      consumer.resume(consumer.assignment());
    } else {
      consumer.pause(consumer.assignment());
    }
    try {
      for (var record : consumer.poll(fetched.isEmpty() ? POLL : Duration.ZERO)) {
        if (record.key() != null
            && new String(record.key(), UTF_8).startsWith(trigger.idPrefix())) {
          fetched.add(record);
        }
      }
    } catch (OffsetOutOfRangeException e) {
      long lost = requireNonNull(e.offsetOutOfRangePartitions().get(calls));
      long start = start();
      context.incidents().reportLoss(calls.toString(), lost, start);
      consumer.seek(calls, start);
    }
  }

  private boolean take() {
    // A pause that another instance has confirmed may not have reached this one.
    states.catchUp();
    List<Submit> commands = new ArrayList<>();
    for (int room = room(); !fetched.isEmpty() && commands.size() < room; ) {
      Command command = context.connection().decode(Topic.WEBHOOK_CALLS, fetched.removeFirst());
      commands.add((Submit) command.getBody());
    }
    submitter.submit(trigger, commands);
    return !commands.isEmpty();
  }

  private int room() {
    TriggerProgress progress = states.awaitProgress(trigger.name());
    int pending = progress.getPending() + submitter.uncounted(progress);
    return states.isPaused(trigger.name()) ? 0 : trigger.maxPending() - pending;
  }

  private long start() {
    return requireNonNull(consumer.beginningOffsets(List.of(calls)).get(calls));
  }
}
