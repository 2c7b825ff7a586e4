package dev.muster.trigger.source;

import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.trigger.SchedulePosition;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.schedule.Firings;
import dev.muster.trigger.schedule.Schedule;
import dev.muster.trigger.state.Committer;
import dev.muster.trigger.state.RetryLoop;
import dev.muster.trigger.state.TriggerContext;
import dev.muster.trigger.state.TriggerStates;
import dev.muster.trigger.task.TaskMapping;
import dev.muster.trigger.task.TaskSubmitter;
import dev.muster.trigger.task.TriggerEvent;
import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * Makes tasks of a schedule's firings, on the one instance that its group picks. A task's id is its
 * firing's time, so an instance that takes over, or a clock that goes back, starts none twice.
 */
public final class ScheduleSource implements RetryLoop.Work, ConsumerRebalanceListener {
  private static final Duration POLL = Duration.ofMillis(250);

  private final TriggerContext context;
  private final TriggerStates states;
  private final Trigger trigger;
  private final SourceConfig.OnSchedule source;
  private final String group;

  /** It is never read. Having it is what makes an instance the one that fires. */
  private final TopicPartition turn;

  private final Consumer<byte[], byte[]> consumer;
  private final TaskSubmitter submitter;

  private @Nullable Committer committer;
  private @Nullable SchedulePosition position;
  private Instant next = Instant.MAX;
  private @Nullable String problem;

  public ScheduleSource(TriggerContext context, Trigger trigger, SourceConfig.OnSchedule source) {
    this.context = context;
    this.states = context.states();
    this.trigger = trigger;
    this.source = source;
    this.group = context.group(trigger.name(), "schedule");
    this.turn = new TopicPartition(context.connection().name(Topic.TRIGGER_STATE), 0);
    this.submitter = new TaskSubmitter(context.connection(), states);
    this.consumer = context.member(group);
    consumer.subscribe(List.of(turn.topic()), this);
  }

  @Override
  public void step() {
    consumer.poll(POLL);
    Committer held = committer;
    if (held == null) {
      return;
    }
    Instant now = Instant.now();
    Schedule schedule = source.schedule();
    SchedulePosition before = position;
    if (before == null) {
      var stored = states.get(trigger.name(), SchedulePosition.class).orElse(null);
      store(held, Firings.resume(schedule, stored, now));
    } else if (!next.isAfter(now) && (states.isPaused(trigger.name()) || hasRoom())) {
      // A pause or resume that another instance has confirmed may not have reached this one.
      states.catchUp();
      boolean paused = states.isPaused(trigger.name());
      if (paused || hasRoom()) {
        Instant due = schedule.latest(before.getUntil(), now).orElseThrow();
        store(held, Firings.advance(schedule, before, due, !paused && fire(due)));
      }
    }
  }

  @Override
  public @Nullable String problem() {
    return problem;
  }

  @Override
  public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
    if (partitions.isEmpty()) {
      return;
    }
    consumer.pause(partitions);
    consumer.seek(turn, 0);
    committer = new Committer(context.connection(), group);
    states.catchUp();
    long decided = states.awaitProgress(trigger.name()).getDecided();
    submitter.takeOver(RecentSubmits.read(context, trigger, "", decided).offsets());
  }

  @Override
  public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
    if (committer != null) {
      committer.close();
    }
    committer = null;
    position = null;
  }

  @Override
  public void close() {
    try (submitter) {
      onPartitionsRevoked(List.of(turn));
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private boolean hasRoom() {
    TriggerProgress progress = states.awaitProgress(trigger.name());
    int pending = progress.getPending() + submitter.uncounted(progress);
    return pending < trigger.maxPending() && (source.overlap() || pending == progress.getBacklog());
  }

  private boolean fire(Instant due) {
    var value = PlainJson.mapper().createObjectNode().put("scheduled_at", due.toString());
    var event = TriggerEvent.of(due.toString().replaceAll("[-:]", ""), value, Map.of(), due);
    problem = null;
    try {
      var commands =
          TaskMapping.request(trigger, event).stream()
              .map(request -> TaskMapping.command(trigger, event, request))
              .toList();
      submitter.submit(trigger, commands);
      return !commands.isEmpty();
    } catch (InvalidInputException e) {
      problem = "the last firing made no task: " + e.getMessage();
      return false;
    }
  }

  private void store(Committer held, SchedulePosition reached) {
    var records = List.of(states.record(trigger.name(), reached));
    held.commit(records, Map.of(turn, new OffsetAndMetadata(0)), consumer);
    position = reached;
    next = source.schedule().next(reached.getUntil());
  }
}
