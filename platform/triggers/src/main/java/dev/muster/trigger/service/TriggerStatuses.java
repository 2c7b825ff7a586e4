package dev.muster.trigger.service;

import dev.muster.schemas.trigger.SchedulePosition;
import dev.muster.schemas.trigger.SourcePosition;
import dev.muster.schemas.trigger.TriggerProgress;
import dev.muster.schemas.trigger.TriggerStatus;
import dev.muster.schemas.trigger.WebhookPosition;
import dev.muster.schemas.trigger.WebhookSeen;
import dev.muster.trigger.config.Destination;
import dev.muster.trigger.config.SinkConfig;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.schedule.Firings;
import dev.muster.trigger.source.SourceTopic;
import dev.muster.trigger.state.TriggerStates;
import io.micronaut.context.annotation.Requires;
import jakarta.inject.Singleton;
import java.time.Instant;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;

/** Describes triggers from their committed state, which is the same in every instance. */
@Singleton
@Requires(property = TriggerWiring.ROLE, value = "true")
final class TriggerStatuses {
  private final TriggerService service;

  TriggerStatuses(TriggerService service) {
    this.service = service;
  }

  /** It waits for Kafka. */
  List<TriggerStatus> read(List<Trigger> triggers) {
    if (!triggers.isEmpty()) {
      service.context().states().catchUp();
    }
    return triggers.stream().map(this::describe).toList();
  }

  private TriggerStatus describe(Trigger trigger) {
    String name = trigger.name();
    TriggerStates states = service.context().states();
    TriggerProgress progress =
        states.get(name, TriggerProgress.class).orElse(TriggerProgress.newBuilder().build());
    Set<String> problems = new LinkedHashSet<>(service.problems(name));
    Optional.ofNullable(progress.getProblem()).ifPresent(problems::add);
    TriggerStatus.Builder status =
        TriggerStatus.newBuilder()
            .setName(name)
            .setAgent(trigger.task().getAgent())
            .setSink(sink(trigger.to()))
            .setPaused(states.isPaused(name))
            .setPending(progress.getPending())
            .setMaxPending(trigger.maxPending())
            .setBacklog(progress.getBacklog())
            .setAccepted(progress.getAccepted())
            .setSucceeded(progress.getSucceeded())
            .setPartial(progress.getPartial())
            .setFailed(progress.getFailed())
            .setUndeliverable(progress.getUndeliverable())
            .setCostMicros(progress.getCostMicros());
    switch (trigger.source()) {
      case SourceConfig.FromTopic from -> {
        var positions = states.all(name, SourcePosition.class).values();
        status.setSource("topic " + from.topic());
        status.setRejected(positions.stream().mapToLong(SourcePosition::getRejected).sum());
        try {
          status.setLag(new SourceTopic(service.context(), name, from).lag());
        } catch (KafkaException e) {
          problems.add(String.valueOf(e.getMessage()));
        }
      }
      case SourceConfig.OnSchedule on -> {
        var stored = states.get(name, SchedulePosition.class).orElse(null);
        SchedulePosition position = Firings.resume(on.schedule(), stored, Instant.now());
        status.setSource(on.schedule().toString()).setSkipped(position.getSkipped());
        if (!status.getPaused()) {
          status.setNextFiring(on.schedule().next(position.getUntil()));
        }
      }
      case SourceConfig.FromWebhook from -> {
        var calls = states.all(name, WebhookSeen.class).values();
        long next =
            states.get(name, WebhookPosition.class).map(WebhookPosition::getNext).orElse(0L);
        status.setSource("POST /hooks/" + name);
        status.setLag(calls.stream().filter(call -> call.getOffset() >= next).count());
        status.setRejected(calls.stream().filter(WebhookSeen::getRejected).count());
      }
    }
    return status.setProblems(List.copyOf(problems)).build();
  }

  private static @Nullable String sink(@Nullable Destination to) {
    return switch (to == null ? null : to.sink()) {
      case null -> null;
      case SinkConfig.ToTopic topic -> "topic " + topic.topic();
      case SinkConfig.ToWebhook webhook -> "webhook " + webhook.target();
    };
  }
}
