package dev.muster.scheduler.intake;

import dev.muster.kit.HealthCheck;
import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.metrics.Metrics;
import dev.muster.scheduler.intake.Screening.Verdict;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.WakeupException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps one topic flowing into admission, on a thread of its own, so that requests that wait for
 * the registry never hold up an operator's command.
 */
public final class Intake implements HealthCheck, Metrics.Source, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Intake.class);
  private static final Backoff RETRY =
      Backoff.exponential(Duration.ofMillis(100), Duration.ofSeconds(2));
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(5);

  private final Connection connection;
  private final Topic<?> source;
  private final String instanceId;
  private final Function<ConsumerRecord<String, byte[]>, Verdict> screening;
  private final Incidents incidents;
  private final @Nullable LatestSchema latestSchema;
  private final Thread thread;
  private volatile boolean closing;
  private volatile @Nullable Relay relay;
  private volatile @Nullable String failure;

  private Intake(
      Connection connection,
      Topic<?> source,
      String instanceId,
      Function<ConsumerRecord<String, byte[]>, Verdict> screening) {
    this.connection = connection;
    this.source = source;
    this.instanceId = instanceId;
    this.screening = screening;
    connection.serde(source).prepare();
    connection.serde(Topic.ADMISSION).prepare();
    connection.serde(Topic.REJECTIONS).prepare();
    this.incidents = new Incidents("intake-" + source);
    this.latestSchema = source == Topic.REQUESTS ? new LatestSchema(connection, incidents) : null;
    this.thread = Thread.ofPlatform().name("intake-" + source).daemon().unstarted(this::run);
  }

  public static Intake ofRequests(Connection connection, String instanceId) {
    Screening screening = new Screening(connection);
    return new Intake(connection, Topic.REQUESTS, instanceId, screening::request).start();
  }

  public static Intake ofControl(Connection connection, String instanceId) {
    Screening screening = new Screening(connection);
    return new Intake(connection, Topic.CONTROL, instanceId, screening::control).start();
  }

  @Override
  public String name() {
    return "intake-" + source;
  }

  /** A registry outage is no problem here: an unready scheduler could not even be told to stop. */
  @Override
  public Optional<String> problem() {
    return Optional.ofNullable(thread.isAlive() ? failure : "stopped");
  }

  @Override
  public List<String> warnings() {
    return incidents.warnings();
  }

  @Override
  public void measure(Metrics metrics) {
    incidents.measure(metrics);
  }

  @Override
  public boolean isAlive() {
    return closing || thread.isAlive();
  }

  @Override
  public void close() {
    closing = true;
    Relay current = relay;
    if (current != null) {
      current.wakeup();
    }
    LockSupport.unpark(thread);
    try {
      if (!thread.join(CLOSE_TIMEOUT)) {
        thread.interrupt();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    if (latestSchema != null) {
      latestSchema.close();
    }
  }

  private Intake start() {
    thread.start();
    return this;
  }

  private void run() {
    for (int failures = 1; !closing; failures++) {
      try (Relay opened = new Relay(connection, source, instanceId, screening, incidents)) {
        relay = opened;
        relayUntilClosed(opened);
      } catch (WakeupException e) {
        LOG.debug("Intake of {} was told to stop", source);
      } catch (RuntimeException e) {
        // New clients start again from the committed offsets, so nothing is lost.
        failure = e.toString();
        LOG.warn("Intake of {} failed, and starts again: {}", source, failure);
        LockSupport.parkNanos(RETRY.delay(failures).toNanos());
      }
    }
  }

  private void relayUntilClosed(Relay opened) {
    int waits = 0;
    while (!closing) {
      try {
        opened.relayBatch();
        if (latestSchema != null) {
          latestSchema.afterRequests();
        }
        failure = null;
        waits = 0;
      } catch (RegistryUnavailableException e) {
        if (waits++ == 0) {
          LOG.warn("Intake of {} waits, because {}", source, e.getMessage());
        }
        LockSupport.parkNanos(RETRY.delay(waits).toNanos());
      }
    }
  }
}
