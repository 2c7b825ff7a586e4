package dev.muster.index.feed;

import dev.muster.index.store.EntryStore;
import dev.muster.index.store.TaskSearch;
import dev.muster.kit.HealthCheck;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.metrics.Incidents;
import dev.muster.kit.metrics.Metrics;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.routes.ServiceName;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CancellationException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.apache.kafka.common.errors.ApplicationRecoverableException;
import org.apache.lucene.store.AlreadyClosedException;
import org.apache.lucene.util.IOFunction;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The running index. After any failure it begins again from its changelog. No work depends on it,
 * so it never makes its process unready: only its own queries wait.
 */
public final class IndexService implements HealthCheck, Metrics.Source, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(IndexService.class);
  private static final Duration QUERY_PATIENCE = Duration.ofSeconds(10);
  private static final Duration CLOSE_PATIENCE = Duration.ofSeconds(5);

  /** Lets records gather, since few large fetches cost the broker less than many small ones. */
  private static final Duration REST = Duration.ofSeconds(1);

  private static final Backoff RETRIES =
      Backoff.linear(Duration.ofMillis(500), Duration.ofSeconds(10));

  private final Connection connection;
  private final Path folder;
  private final Incidents incidents = new Incidents(name());
  private final Queue<CompletableFuture<EntryStore>> queries = new ConcurrentLinkedQueue<>();
  private final Thread thread =
      Thread.ofPlatform().name("muster-index").daemon().unstarted(this::run);
  private volatile @Nullable IndexFeed feed;
  private volatile @Nullable String trouble;
  private volatile boolean closing;
  private int failures;

  private IndexService(Connection connection, Path stateDir) {
    this.connection = connection;
    this.folder = stateDir.resolve(Changelog.INDEX.group(connection.namespace()));
  }

  public static IndexService start(Connection connection, Path stateDir) {
    var service = new IndexService(connection, stateDir);
    service.thread.start();
    return service;
  }

  /** Answers once the index holds all that was decided and journalled before this call. */
  public <T> T search(IOFunction<TaskSearch, T> query) throws InterruptedException {
    var fresh = new CompletableFuture<EntryStore>();
    queries.add(fresh);
    wake();
    try {
      return fresh.get(QUERY_PATIENCE.toMillis(), TimeUnit.MILLISECONDS).search(query);
    } catch (TimeoutException | ExecutionException | AlreadyClosedException e) {
      throw ApiException.unavailable("the index service is catching up; try again");
    } finally {
      fresh.cancel(false);
      queries.removeIf(CompletableFuture::isDone);
    }
  }

  private void run() {
    while (!closing) {
      try (var store = EntryStore.open(folder);
          var offsets = new LogOffsets(connection);
          var changelog = new IndexChangelog(connection, store);
          var opened =
              new IndexFeed(connection, store, changelog, offsets, incidents, () -> closing)) {
        feed = opened;
        follow(opened, store);
      } catch (CancellationException closed) {
        return;
      } catch (IOException | RuntimeException e) {
        recoverFrom(e);
      }
    }
  }

  private void follow(IndexFeed opened, EntryStore store) throws IOException {
    while (!closing) {
      if (!queries.isEmpty() || opened.awaitWork()) {
        var waiting = List.copyOf(queries);
        opened.catchUp();
        if (!waiting.isEmpty()) {
          store.refresh();
          waiting.forEach(query -> query.complete(store));
          queries.removeIf(CompletableFuture::isDone);
        }
        if (opened.isSaveDue()) {
          opened.save();
        }
        trouble = null;
        failures = 0;
        if (queries.isEmpty() && !closing) {
          LockSupport.parkNanos(REST.toNanos());
        }
      }
    }
    if (!store.changes().isEmpty()) {
      opened.save();
    }
  }

  private void recoverFrom(Exception failure) {
    var causes =
        Stream.<Throwable>iterate(failure, each -> each != null, Throwable::getCause).toList();
    if (closing) {
      return;
    }
    if (causes.stream().anyMatch(ApplicationRecoverableException.class::isInstance)) {
      LOG.info("The index catches up with what another instance has saved");
    } else {
      LOG.warn("The index failed, and begins again from its changelog", failure);
      trouble = "failed with " + causes.getLast().getClass().getSimpleName() + ", and tries again";
    }
    LockSupport.parkNanos(RETRIES.delay(++failures).toNanos());
  }

  private void wake() {
    Optional.ofNullable(feed).ifPresent(IndexFeed::wakeup);
    LockSupport.unpark(thread);
  }

  @Override
  public String name() {
    return ServiceName.INDEX.toString();
  }

  @Override
  public Optional<String> problem() {
    return Optional.empty();
  }

  @Override
  public List<String> warnings() {
    return Stream.concat(incidents.warnings().stream(), Stream.ofNullable(trouble)).toList();
  }

  @Override
  public void measure(Metrics metrics) {
    double lag = Optional.ofNullable(feed).map(IndexFeed::lag).orElse(0L);
    metrics.gauge("lag", "Offsets that the service has yet to read", lag, "service", name());
    incidents.measure(metrics);
  }

  @Override
  public void beginClosing() {
    closing = true;
    wake();
  }

  @Override
  public void close() {
    beginClosing();
    try {
      thread.join(CLOSE_PATIENCE);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
