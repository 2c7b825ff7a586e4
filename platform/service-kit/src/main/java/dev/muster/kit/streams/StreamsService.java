package dev.muster.kit.streams;

import dev.muster.kit.HealthCheck;
import dev.muster.kit.ServiceSettings;
import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.metrics.Metrics;
import dev.muster.schemas.topics.Connection;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.KafkaStreams.State;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.errors.StreamsUncaughtExceptionHandler.StreamThreadExceptionResponse;
import org.jspecify.annotations.Nullable;
import org.rocksdb.RocksDB;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A running {@link Projection}. It outlasts outages, and stops for good on a broken invariant. */
public final class StreamsService implements HealthCheck, Metrics.Source, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(StreamsService.class);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(15);
  private static final Duration OUTAGE_PAUSE = Duration.ofSeconds(1);

  /** A new thread runs before it meets the same fault again, so running alone proves nothing. */
  private static final Duration STEADY = Duration.ofSeconds(5);

  private record Outage(String warning, Instant end) {}

  private final String name;
  private final Incidents incidents;
  private final KafkaStreams streams;
  private final CommittedState state;
  private volatile @Nullable String failure;
  private volatile Outage outage = new Outage("", Instant.MIN);

  private StreamsService(
      Projection<?> projection, Connection connection, ServiceSettings settings) {
    name = projection.name();
    int partitions = CommittedState.partitionsOf(projection.input(), connection);
    var pending = new PendingCommits();
    incidents = new Incidents(name);
    InputLog input = new KafkaInputLog(connection, connection.namespace().qualify(name));
    var config = new StreamsConfig(StreamsSettings.of(name, connection, settings));
    streams =
        new KafkaStreams(
            projection.topology(connection, pending, input, incidents),
            config,
            new StreamsClients(
                StreamsSettings.overrides(config, settings),
                // An instance that is not alone stays alert, since it may have to take over.
                () ->
                    new PollWait(settings.isAlone(), projection.gather(), () -> isBusy(pending))));
    streams.setUncaughtExceptionHandler(this::onFailure);
    streams.setStateListener(
        (next, last) -> {
          if (next == State.RUNNING && outage.end().equals(Instant.MAX)) {
            outage = new Outage(outage.warning(), Instant.now().plus(STEADY));
          }
        });
    state = new CommittedState(name, streams, partitions, settings.advertisedUrl(), pending);
  }

  /** Returns at once; {@link #problem} is empty when the service is ready. */
  public static StreamsService start(
      Projection<?> projection, Connection connection, ServiceSettings settings) {
    StreamsService service = new StreamsService(projection, connection, settings);
    service.streams.start();
    return service;
  }

  /** Loads the native code of the stores, which otherwise holds up the first service. */
  public static void preload() {
    RocksDB.loadLibrary();
  }

  /** Each stage of taking a partition over begins only when a poll has returned. */
  private boolean isBusy(PendingCommits pending) {
    return pending.takeBusy() || streams.state() == State.REBALANCING;
  }

  public CommittedState state() {
    return state;
  }

  @Override
  public String name() {
    return name;
  }

  @Override
  public Optional<String> problem() {
    if (failure != null) {
      return Optional.of("stopped by an error: " + failure);
    }
    return switch (streams.state()) {
      case RUNNING -> Optional.empty();
      case CREATED, REBALANCING -> Optional.of("joining its group, or restoring its state");
      default -> Optional.of("stopped");
    };
  }

  @Override
  public List<String> warnings() {
    var warnings = new ArrayList<>(incidents.warnings());
    if (failure == null && Instant.now().isBefore(outage.end())) {
      warnings.add(outage.warning());
    }
    return warnings;
  }

  @Override
  public boolean isAlive() {
    return failure == null && streams.state() != State.ERROR;
  }

  @Override
  public void measure(Metrics metrics) {
    metrics.gauge("lag", "Offsets that the service has yet to read", lag(), "service", name);
    incidents.measure(metrics);
  }

  private double lag() {
    return streams.metrics().values().stream()
        .filter(metric -> metric.metricName().name().equals("records-lag"))
        .filter(metric -> !metric.metricName().tags().toString().contains("restore-consumer"))
        .mapToDouble(metric -> ((Number) metric.metricValue()).doubleValue())
        .filter(Double::isFinite)
        .sum();
  }

  /** Stopping waits out a poll, and the services of one process can wait together. */
  @Override
  public void beginClosing() {
    streams.close(Duration.ZERO);
  }

  @Override
  public void close() {
    streams.close(CLOSE_TIMEOUT);
  }

  private StreamThreadExceptionResponse onFailure(Throwable error) {
    var causes = Stream.iterate(error, cause -> cause != null, Throwable::getCause).toList();
    if (causes.stream().anyMatch(TransientFailures::include)) {
      LOG.warn("The {} service waits out an outage: {}", name, causes.getLast().toString());
      // Warnings are shown without a token, so the details stay in the log.
      String kind = causes.getLast().getClass().getSimpleName();
      outage = new Outage("waits out an outage: " + kind, Instant.MAX);
      LockSupport.parkNanos(OUTAGE_PAUSE.toNanos());
      return StreamThreadExceptionResponse.REPLACE_THREAD;
    }
    LOG.error("The {} service has stopped", name, error);
    failure = causes.getLast().toString();
    return StreamThreadExceptionResponse.SHUTDOWN_CLIENT;
  }
}
