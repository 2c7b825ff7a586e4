package dev.muster.memory.search;

import dev.muster.memory.embed.Encoder;
import dev.muster.memory.store.UserRecords;
import dev.muster.schemas.common.Backoff;
import dev.muster.schemas.erasure.Erasure;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The one thread that embeds memories and saves the indexes. Users take turns, a page each. */
final class Indexer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Indexer.class);
  private static final Backoff BACKOFF =
      Backoff.exponential(Duration.ofMillis(100), Duration.ofSeconds(10));
  private static final Duration SETTLE_EVERY = Duration.ofSeconds(15);
  private static final int PAGE = 16;
  // A change that stays invisible this often belongs to a partition that has moved away.
  private static final int MOST_LOOKS = 20;

  private final Function<String, UserRecords> shelves;
  private final Indexes indexes;
  private final @Nullable Encoder encoder;
  private final ScheduledThreadPoolExecutor thread =
      new ScheduledThreadPoolExecutor(
          1,
          Thread.ofPlatform().name("memory-indexer").daemon().factory(),
          new ThreadPoolExecutor.DiscardPolicy());
  private final Map<String, Long> wanted = new ConcurrentHashMap<>();
  private final Set<String> known = ConcurrentHashMap.newKeySet();
  private final Map<String, String> problems = new ConcurrentHashMap<>();
  // What follows belongs to the thread.
  private boolean settling;
  private int outages;
  private long retryAtNanos = System.nanoTime();

  Indexer(Function<String, UserRecords> shelves, Indexes indexes, @Nullable Encoder encoder) {
    this.shelves = shelves;
    this.indexes = indexes;
    this.encoder = encoder;
    thread.setExecuteExistingDelayedTasksAfterShutdownPolicy(false);
  }

  /** Asks for a user to be indexed up to a change that may not be committed yet. Never blocks. */
  void wake(String user, long sequence) {
    known.add(user);
    wanted.compute(
        user,
        (unused, earlier) -> {
          if (earlier == null) {
            thread.execute(() -> turn(user, 0, true));
          }
          return earlier == null ? sequence : Math.max(earlier, sequence);
        });
  }

  /** Asks for the index files to be rewritten without an erased user. Never blocks. */
  void purge(Erasure erasure) {
    thread.execute(
        () -> {
          try {
            indexes.lexical().purge(erasure);
            if (encoder != null) {
              indexes.vectors(encoder).purge(erasure);
            }
          } catch (IOException | RuntimeException e) {
            LOG.warn("An erased user stays in the memory index until the next start", e);
          }
        });
  }

  /** Whether the user is still to be looked at, if only to see that the model is the same. */
  boolean isBusyWith(String user) {
    return wanted.containsKey(user);
  }

  /** Why the user's vectors are not being made; empty when they are. */
  String problem(String user) {
    return problems.getOrDefault(user, "");
  }

  @Override
  public void close() {
    // An interrupt would close Lucene's files under the writer.
    thread.close();
  }

  private void turn(String user, int looks, boolean first) {
    startSettling();
    try {
      UserRecords userRecords = shelves.apply(user);
      indexes.lexical().catchUp(userRecords);
      if (encoder != null && !embedPage(userRecords, indexes.vectors(encoder), first)) {
        long wait = retryAtNanos - System.nanoTime();
        var unused = thread.schedule(() -> turn(user, 0, wait > 0), wait, TimeUnit.NANOSECONDS);
        return;
      }
      // Atomic with wake, so that a change which arrives just now is not missed.
      if (wanted.computeIfPresent(user, (key, upTo) -> upTo <= userRecords.sequence() ? null : upTo)
          == null) {
        return;
      }
    } catch (IOException | RuntimeException e) {
      LOG.debug("The memories of a user cannot be indexed now", e);
    }
    if (looks == MOST_LOOKS) {
      wanted.remove(user);
    } else {
      long wait = BACKOFF.delay(looks + 1).toMillis() / 2;
      var unused = thread.schedule(() -> turn(user, looks + 1, false), wait, TimeUnit.MILLISECONDS);
    }
  }

  /** Whether the user has all their vectors afterwards. */
  private boolean embedPage(UserRecords userRecords, VectorIndex vectors, boolean checkModel) {
    if (System.nanoTime() - retryAtNanos < 0) {
      problems.putIfAbsent(userRecords.user(), "the embedder is failing");
      return false;
    }
    try {
      if ((checkModel || vectors.model().isEmpty()) && vectors.adoptModel()) {
        known.forEach(user -> wake(user, 0));
      }
      if (vectors.behind(userRecords) > 0) {
        vectors.follow(userRecords, PAGE);
      }
      outages = 0;
      problems.remove(userRecords.user());
      if (vectors.behind(userRecords) > 0) {
        return false;
      }
      vectors.refresh();
      return true;
    } catch (IOException | IllegalArgumentException e) {
      if (outages++ == 0) {
        LOG.warn("Memories are found by their words alone until this ends: {}", e.getMessage());
      }
      problems.put(userRecords.user(), String.valueOf(e.getMessage()));
      retryAtNanos = System.nanoTime() + BACKOFF.delay(outages).toNanos();
      return false;
    }
  }

  private void startSettling() {
    if (!settling) {
      settling = true;
      long every = SETTLE_EVERY.toMillis();
      var unused = thread.scheduleWithFixedDelay(this::settle, every, every, TimeUnit.MILLISECONDS);
    }
  }

  private void settle() {
    try {
      indexes.lexical().settle();
      if (encoder != null) {
        indexes.vectors(encoder).settle();
      }
    } catch (IOException | RuntimeException e) {
      LOG.warn("The memory index cannot be saved", e);
    }
  }
}
