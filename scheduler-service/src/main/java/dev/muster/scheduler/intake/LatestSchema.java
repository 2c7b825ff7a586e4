package dev.muster.scheduler.intake;

import dev.muster.kit.metrics.Incidents;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.UnusableSchemaException;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.LoggerFactory;

/**
 * Sees to it that the latest schema for requests has every field. Producers that ask the registry
 * for the latest one silently drop what it lacks, and any producer may register a smaller one.
 */
final class LatestSchema implements AutoCloseable {
  private static final Duration EVERY = Duration.ofMinutes(1);

  private final Connection connection;
  private final Incidents incidents;

  /** A slow registry must not hold up requests whose schemas are known. */
  private final ScheduledExecutorService timer =
      Executors.newSingleThreadScheduledExecutor(Thread.ofVirtual().factory());

  private int schemasSeen;

  LatestSchema(Connection connection, Incidents incidents) {
    this.connection = connection;
    this.incidents = incidents;
    schemasSeen = connection.serde(Topic.REQUESTS).writerSchemas();
    check();
    var unused =
        timer.scheduleWithFixedDelay(
            this::check, EVERY.toSeconds(), EVERY.toSeconds(), TimeUnit.SECONDS);
  }

  /** A schema that no request has had before may have been registered a moment ago. */
  void afterRequests() {
    int seen = connection.serde(Topic.REQUESTS).writerSchemas();
    if (seen != schemasSeen) {
      schemasSeen = seen;
      timer.execute(this::check);
    }
  }

  @Override
  public void close() {
    timer.shutdownNow();
  }

  private void check() {
    try {
      String subject = connection.namespace().subject(Topic.REQUESTS);
      connection.registry().keepLatest(subject, Topic.REQUESTS.schema());
    } catch (UnusableSchemaException e) {
      String message = "producers that use the latest schema may lose fields of their requests";
      incidents.report(
          Incidents.Kind.INCOMPLETE_SCHEMA, message + "; run 'muster topics apply'", e);
    } catch (RegistryUnavailableException e) {
      LoggerFactory.getLogger(LatestSchema.class).debug("The latest schema was not checked", e);
    }
  }
}
