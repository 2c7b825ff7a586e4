package dev.muster.trigger.service;

import static java.util.Objects.requireNonNull;

import dev.muster.trigger.config.Destination;
import dev.muster.trigger.config.SinkConfig;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.sink.ResultFollower;
import dev.muster.trigger.sink.ResultSink;
import dev.muster.trigger.sink.TopicSink;
import dev.muster.trigger.sink.WebhookSink;
import dev.muster.trigger.source.ScheduleSource;
import dev.muster.trigger.source.TopicSource;
import dev.muster.trigger.source.WebhookQueue;
import dev.muster.trigger.source.WebhookSource;
import dev.muster.trigger.state.RetryLoop;
import dev.muster.trigger.state.TriggerContext;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The threads of one trigger in this instance. */
final class RunningTrigger implements AutoCloseable {
  private final Trigger trigger;
  private final List<RetryLoop> loops = new ArrayList<>();
  private @Nullable WebhookSource webhook;

  RunningTrigger(TriggerContext context, Trigger trigger) {
    this.trigger = trigger;
    start("results", () -> new ResultFollower(context, trigger, sink(context, trigger.to())));
    switch (trigger.source()) {
      case SourceConfig.FromTopic topic ->
          start("source", () -> new TopicSource(context, trigger, topic));
      case SourceConfig.OnSchedule schedule ->
          start("schedule", () -> new ScheduleSource(context, trigger, schedule));
      case SourceConfig.FromWebhook from -> {
        webhook = new WebhookSource(context, trigger, from);
        start("calls", () -> new WebhookQueue(context, trigger));
      }
    }
  }

  Trigger trigger() {
    return trigger;
  }

  Optional<WebhookSource> webhook() {
    return Optional.ofNullable(webhook);
  }

  List<RetryLoop> loops() {
    return loops;
  }

  List<String> problems() {
    return loops.stream().flatMap(loop -> loop.problem().stream()).toList();
  }

  void beginClosing() {
    loops.forEach(RetryLoop::beginClosing);
  }

  @Override
  public void close() {
    beginClosing();
    loops.forEach(RetryLoop::close);
  }

  private void start(String part, Supplier<RetryLoop.Work> opener) {
    loops.add(new RetryLoop("trigger-" + trigger.name() + "-" + part, opener));
  }

  private static ResultSink sink(TriggerContext context, @Nullable Destination to) {
    return switch (to == null ? null : to.sink()) {
      case null -> (result, value, writes) -> true;
      case SinkConfig.ToTopic topic ->
          new TopicSink(context, topic, requireNonNull(to).value() == null);
      case SinkConfig.ToWebhook webhook ->
          new WebhookSink(webhook.target(), InstantSource.system());
    };
  }
}
