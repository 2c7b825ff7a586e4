package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Namespace;
import dev.muster.trigger.config.Destination;
import dev.muster.trigger.config.SinkConfig;
import dev.muster.trigger.config.SourceConfig;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.config.TriggersConfig;
import dev.muster.trigger.service.TriggerService;
import dev.muster.trigger.source.SourceBacklog;
import dev.muster.trigger.state.TriggerContext;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** A project's triggers that read a topic, for a {@code run} that ends when they have caught up. */
public final class TopicTriggers {
  private final Map<Trigger, SourceConfig.FromTopic> triggers = new LinkedHashMap<>();

  public TopicTriggers(ConfigNode project, Namespace namespace) {
    for (Trigger trigger : TriggersConfig.read(project, namespace)) {
      if (trigger.source() instanceof SourceConfig.FromTopic source) {
        triggers.put(trigger, source);
      }
    }
  }

  public List<String> agents() {
    return triggers.keySet().stream().map(trigger -> trigger.task().getAgent()).toList();
  }

  public List<String> sourceNames() {
    return triggers.values().stream().map(SourceConfig.FromTopic::topic).distinct().toList();
  }

  /** A source, in the format of the first trigger that reads it. */
  public UserTopic source(String name, Connection connection) {
    SourceConfig.FromTopic first =
        triggers.values().stream()
            .filter(each -> each.topic().equals(name))
            .findFirst()
            .orElseThrow();
    return new UserTopic(connection, name, first.format());
  }

  public List<UserTopic> sinks(Connection connection) {
    return triggers.keySet().stream()
        .flatMap(TopicTriggers::sinkOf)
        .distinct()
        .map(sink -> new UserTopic(connection, sink.topic(), sink.format()))
        .toList();
  }

  /** Whether the report is of a trigger's task, and has no topic in which it could be seen. */
  public boolean hasNoSink(Report report) {
    return triggers.keySet().stream()
        .filter(trigger -> trigger.name().equals(report.getLabels().get(Trigger.LABEL)))
        .anyMatch(trigger -> sinkOf(trigger).findAny().isEmpty());
  }

  /** Creates their topics, and starts them. */
  public void start(LocalStack stack) {
    List<Trigger> all = List.copyOf(triggers.keySet());
    service(stack).createTopics(all);
    service(stack).apply(all);
  }

  /** One trigger may feed another, so all are asked as often as there are triggers. */
  public boolean haveCaughtUp(LocalStack stack) {
    TriggerContext context = service(stack).context();
    return IntStream.range(0, triggers.size())
        .allMatch(
            round ->
                triggers.entrySet().stream()
                    .allMatch(
                        each -> SourceBacklog.isEmpty(context, each.getKey(), each.getValue())));
  }

  /** What holds them up. */
  public List<String> problems(LocalStack stack) {
    return service(stack).warnings();
  }

  private static Stream<SinkConfig.ToTopic> sinkOf(Trigger trigger) {
    Destination to = trigger.to();
    return to != null && to.sink() instanceof SinkConfig.ToTopic sink
        ? Stream.of(sink)
        : Stream.empty();
  }

  private static TriggerService service(LocalStack stack) {
    return stack.services().bean(TriggerService.class);
  }
}
