package dev.muster.trigger.service;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.kit.HealthCheck;
import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.metrics.Metrics;
import dev.muster.schemas.topics.Connection;
import dev.muster.trigger.config.Trigger;
import dev.muster.trigger.source.WebhookSource;
import dev.muster.trigger.state.KafkaCalls;
import dev.muster.trigger.state.RetryLoop;
import dev.muster.trigger.state.TriggerContext;
import dev.muster.trigger.state.TriggerStates;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;

/** Runs a set of triggers, which can change. Until it is given one, it holds no client. */
public final class TriggerService implements HealthCheck, Metrics.Source, AutoCloseable {
  private final Connection connection;
  private final String instanceId;
  private final Incidents incidents = new Incidents("triggers");
  private final Map<String, RunningTrigger> running = new ConcurrentSkipListMap<>();
  private volatile @Nullable TriggerContext context;

  public TriggerService(Connection connection, String instanceId) {
    this.connection = connection;
    this.instanceId = instanceId;
  }

  /**
   * Makes these the triggers that run, and leaves alone those that have not changed. Once it
   * returns, a new trigger misses no record that is written later.
   */
  public synchronized void apply(List<Trigger> triggers) {
    Map<String, JsonNode> wanted =
        triggers.stream().collect(Collectors.toMap(Trigger::name, Trigger::definition));
    List<RunningTrigger> outdated =
        running.values().stream()
            .filter(each -> !each.trigger().definition().equals(wanted.get(each.trigger().name())))
            .toList();
    outdated.forEach(RunningTrigger::beginClosing);
    outdated.forEach(RunningTrigger::close);
    running.keySet().retainAll(wanted.keySet());
    for (Trigger trigger : triggers) {
      RunningTrigger before = running.get(trigger.name());
      if (before == null || outdated.contains(before)) {
        running.put(trigger.name(), new RunningTrigger(context(), trigger));
      }
    }
    loops().forEach(RetryLoop::awaitFirstTry);
  }

  /** Creates the topics that the triggers name and that are missing, as the broker would. */
  public void createTopics(List<Trigger> triggers) {
    List<NewTopic> topics =
        triggers.stream()
            .flatMap(trigger -> trigger.topics().stream())
            .distinct()
            .map(name -> new NewTopic(name, Optional.empty(), Optional.empty()))
            .toList();
    if (topics.isEmpty()) {
      return;
    }
    for (Future<Void> creation : context().admin().createTopics(topics).values().values()) {
      try {
        KafkaCalls.await(creation);
      } catch (TopicExistsException e) {
        // It stays as its owner made it.
      }
    }
  }

  /** The triggers that run, by name. */
  public List<Trigger> triggers() {
    return running.values().stream().map(RunningTrigger::trigger).toList();
  }

  /** Where the calls to a trigger's webhook go, if it has one. */
  Optional<WebhookSource> webhook(String trigger) {
    return Optional.ofNullable(running.get(trigger)).flatMap(RunningTrigger::webhook);
  }

  /** What holds a trigger up in this instance. */
  public List<String> problems(String trigger) {
    RunningTrigger found = running.get(trigger);
    return found == null ? List.of() : found.problems();
  }

  /** Opens the shared clients, if they are not open yet. */
  public TriggerContext context() {
    TriggerContext open = context;
    return open != null ? open : open();
  }

  @Override
  public String name() {
    return "triggers";
  }

  /** One trigger's trouble is only a warning, since the others go on. */
  @Override
  public Optional<String> problem() {
    return isAlive() ? Optional.empty() : Optional.of("stopped");
  }

  @Override
  public List<String> warnings() {
    List<String> warnings = new ArrayList<>(incidents.warnings());
    running.forEach(
        (name, each) -> each.problems().forEach(why -> warnings.add(name + " waits: " + why)));
    return warnings;
  }

  @Override
  public boolean isAlive() {
    return loops().allMatch(RetryLoop::isAlive);
  }

  @Override
  public void measure(Metrics metrics) {
    incidents.measure(metrics);
  }

  @Override
  public void beginClosing() {
    running.values().forEach(RunningTrigger::beginClosing);
  }

  @Override
  public synchronized void close() {
    apply(List.of());
    TriggerContext open = context;
    if (open != null) {
      open.states().close();
      open.producer().close(Duration.ZERO);
      open.admin().close(Duration.ZERO);
    }
  }

  private synchronized TriggerContext open() {
    TriggerContext open = context;
    if (open == null) {
      Admin admin = connection.admin();
      var producer = connection.byteProducer(Map.of());
      var states = new TriggerStates(connection, admin);
      open = new TriggerContext(connection, admin, producer, states, incidents, instanceId);
      context = open;
    }
    return open;
  }

  private Stream<RetryLoop> loops() {
    return running.values().stream().flatMap(each -> each.loops().stream());
  }
}
