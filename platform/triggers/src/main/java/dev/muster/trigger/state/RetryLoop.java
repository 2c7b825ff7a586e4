package dev.muster.trigger.state;

import dev.muster.schemas.common.Backoff;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Repeats a step on a thread of its own, and starts over with new clients after a failure. */
public final class RetryLoop implements AutoCloseable {
  /** One set of clients. */
  public interface Work extends AutoCloseable {
    /** Returns within a second or so, unless something is down. */
    void step();

    /** What it waits for, if that is a fault. */
    default @Nullable String problem() {
      return null;
    }

    @Override
    void close();
  }

  private static final Logger LOG = LoggerFactory.getLogger(RetryLoop.class);
  private static final Backoff RETRY =
      Backoff.exponential(Duration.ofMillis(100), Duration.ofSeconds(5));
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(3);

  private final Supplier<Work> opener;
  private final Thread thread;
  private final CompletableFuture<Boolean> begun = new CompletableFuture<>();
  private volatile boolean closing;
  private volatile @Nullable String problem;

  public RetryLoop(String name, Supplier<Work> opener) {
    this.opener = opener;
    this.thread = Thread.ofPlatform().name(name).daemon().unstarted(this::run);
    thread.start();
  }

  /** Waits until the work has been opened, or has failed to open, once. */
  public void awaitFirstTry() {
    KafkaCalls.await(begun);
  }

  public Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  public boolean isAlive() {
    return closing || thread.isAlive();
  }

  public void beginClosing() {
    closing = true;
    LockSupport.unpark(thread);
  }

  @Override
  public void close() {
    beginClosing();
    try {
      if (!thread.join(CLOSE_TIMEOUT)) {
        thread.interrupt();
        var unused = thread.join(CLOSE_TIMEOUT);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    int failures = 0;
    while (!closing) {
      try (Work work = opener.get()) {
        begun.complete(true);
        while (!closing) {
          work.step();
          note(work.problem());
          failures = 0;
        }
      } catch (RuntimeException e) {
        LOG.debug("{} starts over", thread.getName(), e);
        note(e.getCause() == null ? e.getMessage() : e.getMessage() + ": " + e.getCause());
        begun.complete(false);
        LockSupport.parkNanos(closing ? 0 : RETRY.delay(++failures).toNanos());
      } finally {
        begun.complete(false);
      }
    }
  }

  private void note(@Nullable String now) {
    if (now != null && !closing && !now.equals(problem)) {
      LOG.warn("{} waits: {}", thread.getName(), now);
    }
    problem = now;
  }
}
