package dev.muster.gateway.erasure;

import dev.muster.gateway.GatewayRole;
import dev.muster.gateway.artifact.ArtifactCollector;
import dev.muster.kit.http.ApiException;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureEntry;
import dev.muster.schemas.erasure.ErasureRecord;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.ErasedRecords;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import io.micronaut.context.annotation.Context;
import jakarta.annotation.PreDestroy;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.clients.producer.Producer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Follows the erasures topic, and finishes each erasure that it finds there, one at a time. */
@GatewayRole
@Context
public final class Eraser {
  private static final Logger LOG = LoggerFactory.getLogger(Eraser.class);
  private static final Duration RETRY = Duration.ofSeconds(2);
  private static final Duration LONGEST_RETRY = Duration.ofSeconds(30);
  private static final Duration PATIENCE = Duration.ofSeconds(20);
  private static final Duration POLL = Duration.ofMillis(200);

  private interface Work {
    void run() throws Exception;
  }

  private final Connection connection;
  private final ArtifactCollector artifacts;
  private final ErasureLog log = new ErasureLog();
  private final ErasedRecords erased = new ErasedRecords();
  private final CountDownLatch caughtUp = new CountDownLatch(1);
  private final ExecutorService threads =
      Executors.newThreadPerTaskExecutor(
          Thread.ofPlatform().daemon().name("erasure-", 1).factory());
  private final ErasureQueue queue = new ErasureQueue();

  Eraser(Connection connection, ArtifactCollector artifacts) {
    this.connection = connection;
    this.artifacts = artifacts;
    threads.execute(() -> repeat(this::follow));
    threads.execute(() -> repeat(this::finishNext));
  }

  /** Covers every erasure so far, and grows with later ones. */
  public ErasedRecords erased() {
    awaitCaughtUp();
    return erased;
  }

  /** The oldest first. */
  List<ErasureRecord> records() {
    awaitCaughtUp();
    return log.erasures().stream().map(this::recordOf).toList();
  }

  @PreDestroy
  void close() {
    threads.shutdownNow();
  }

  private ErasureRecord recordOf(Erasure erasure) {
    Instant finished = log.finishedAt(erasure);
    String awaited = finished != null ? null : queue.waitingFor(erasure, log.unfinished());
    return new ErasureRecord(erasure, finished, awaited, log.removed(erasure), List.of());
  }

  private void awaitCaughtUp() {
    try {
      if (caughtUp.await(PATIENCE.toSeconds(), TimeUnit.SECONDS)) {
        return;
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    throw ApiException.unavailable("The gateway has not yet read the erasures topic; try again.");
  }

  private void follow() {
    try (var reader = new TopicReader(connection, Topic.ERASURES)) {
      reader.seek(0);
      while (!threads.isShutdown()) {
        if (reader.isCaughtUp()) {
          caughtUp.countDown();
        }
        for (var record : reader.poll(caughtUp.getCount() == 0 ? PATIENCE : POLL)) {
          ErasureEntry entry = connection.decode(Topic.ERASURES, record);
          erased.add(entry);
          log.add(entry);
        }
      }
    }
  }

  private void finishNext() throws Exception {
    caughtUp.await();
    if (!log.areOwnersNoted()) {
      PastTasks.noteOwners(connection);
      log.await(log::areOwnersNoted);
    }
    log.await(() -> !log.unfinished().isEmpty());
    Producer<String, byte[]> producer = connection.producer();
    try {
      queue.work(
          log.unfinished(),
          erasure -> new ErasureSteps(connection, log, erasure, producer, artifacts));
    } finally {
      producer.close(Duration.ZERO);
    }
  }

  private void repeat(Work work) {
    try {
      long pauseMs = RETRY.toMillis();
      while (!threads.isShutdown()) {
        try {
          work.run();
          pauseMs = RETRY.toMillis();
        } catch (Exception e) {
          if (!threads.isShutdown()) {
            LOG.warn("Erasures are held up, and will go on: {}", e.toString());
            Thread.sleep(pauseMs);
            pauseMs = Math.min(2 * pauseMs, LONGEST_RETRY.toMillis());
          }
        }
      }
    } catch (InterruptedException closing) {
      Thread.currentThread().interrupt();
    }
  }
}
