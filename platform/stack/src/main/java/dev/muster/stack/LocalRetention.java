package dev.muster.stack;

import dev.muster.gateway.artifact.ArtifactCollector;
import dev.muster.scheduler.query.SchedulerReads;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicRetention;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Makes the embedded broker's topics, and the artifacts, follow the retention that the scheduler
 * has. It starts with the broker, which deletes nothing in its first minute.
 */
public final class LocalRetention implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(LocalRetention.class);
  private static final Duration PAUSE = Duration.ofSeconds(5);
  private static final Duration LONGEST_GAP = Duration.ofMinutes(5);

  /** A trigger whose group is still empty after this long has been removed. */
  private static final Duration TRIGGERS_START = Duration.ofMinutes(2);

  private final Connection connection;
  private final Instant started = Instant.now();
  private final Thread thread = Thread.ofPlatform().name("retention").daemon().unstarted(this::run);
  private volatile @Nullable Services services;
  private Set<String> held = Set.of();
  private Instant nextHolds = Instant.MIN;
  private Instant lastSweep = started;
  private boolean hasApplied;
  private Optional<Duration> applied = Optional.empty();

  private LocalRetention(Connection connection) {
    this.connection = connection;
  }

  /** Until {@link #follow}, it only holds what is unread. */
  static LocalRetention start(Connection connection) {
    var retention = new LocalRetention(connection);
    retention.thread.start();
    return retention;
  }

  /** Returns once the topics have the settings of the limits that are in force. */
  void follow(Services running) {
    services = running;
    attempt(this::updateTopics);
  }

  @Override
  public void close() {
    thread.interrupt();
  }

  private interface Step {
    void run() throws IOException, InterruptedException, ExecutionException;
  }

  private void run() {
    while (!Thread.currentThread().isInterrupted()) {
      attempt(this::updateTopics);
      attempt(this::sweepArtifacts);
      attempt(() -> Thread.sleep(PAUSE));
    }
  }

  private static void attempt(Step step) {
    try {
      step.run();
    } catch (InterruptedException closed) {
      Thread.currentThread().interrupt();
    } catch (IOException | ExecutionException | RuntimeException e) {
      if (!Thread.currentThread().isInterrupted()) {
        LOG.warn("Retention is not up to date; trying again: {}", e.toString());
      }
    }
  }

  private synchronized void updateTopics() throws InterruptedException, ExecutionException {
    Services running = services;
    Optional<Duration> set =
        running == null ? Optional.empty() : running.bean(SchedulerReads.class).retention();
    Duration kept = Collections.min(List.of(set.orElse(Topic.RETENTION), Topic.RETENTION));
    boolean changed = running != null && !(hasApplied && set.equals(applied));
    Instant now = Instant.now();
    if (changed || now.isAfter(nextHolds)) {
      Set<String> before = held;
      held =
          DeletionHolds.update(connection, now, kept, now.isBefore(started.plus(TRIGGERS_START)));
      if (!held.equals(before)) {
        LOG.info("These topics keep old records until they have been read: {}", held);
      }
      nextHolds = now.plus(Collections.min(List.of(kept.dividedBy(6), LONGEST_GAP)));
    }
    if (changed) {
      var topics = new TopicRetention(connection);
      boolean isFinal = !topics.isHistoryUnread();
      topics.apply(set, LOG::warn);
      applied = set;
      hasApplied = isFinal;
    }
  }

  /** The gateway's own sweep serves a retention of a week or more. */
  private void sweepArtifacts() throws IOException {
    Services running = services;
    if (running == null) {
      return;
    }
    SchedulerReads scheduler = running.bean(SchedulerReads.class);
    Duration kept = scheduler.retention().orElse(Topic.RETENTION);
    Instant now = Instant.now();
    if (kept.compareTo(Topic.RETENTION) < 0 && now.isAfter(lastSweep.plus(kept.dividedBy(4)))) {
      lastSweep = now;
      // An attempt may upload an artifact long before it writes down the reference.
      Instant since = scheduler.runningSince().filter(now::isAfter).orElse(now);
      running.bean(ArtifactCollector.class).sweep(since.minus(kept));
    }
  }
}
