package dev.muster.worker.connection;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;

/**
 * Gathers writes into batches, since a request costs the broker about the same whatever its size. A
 * write waits for the next one that somebody awaits. When several are awaited while a batch is on
 * its way, they wait for its answer and then as long again, so batches grow with the load.
 */
final class WriteQueue<T> {
  /** So many waits during one request are a load, and not one task's overlapping writes. */
  static final int BUSY_WAITS = 2;

  private final long gatherNanos;
  private final long longestNanos;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition changed = lock.newCondition();
  private List<T> waiting = new ArrayList<>();
  private long firstNanos;
  private int waits;
  private long batches;
  private long takenNanos;
  private boolean onItsWay;
  private long restEndNanos = System.nanoTime();

  /** Its writes are in order. Call {@code answered} once the broker has. */
  record Batch<T>(List<T> writes, Runnable answered) {}

  /**
   * @param gather how long a write waits that nobody awaits
   * @param longest how long any write waits, even if the last batch is never answered
   */
  WriteQueue(Duration gather, Duration longest) {
    this.gatherNanos = gather.toNanos();
    this.longestNanos = longest.toNanos();
  }

  void add(T write) {
    lock.lock();
    try {
      waiting.add(write);
      if (waiting.size() == 1) {
        firstNanos = System.nanoTime();
        changed.signal();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Says that somebody waits for the writes so far. */
  void flush() {
    lock.lock();
    try {
      if (!waiting.isEmpty() && ++waits == 1) {
        changed.signal();
      }
    } finally {
      lock.unlock();
    }
  }

  /** Waits for the next batch. */
  Batch<T> take() throws InterruptedException {
    lock.lock();
    try {
      while (waiting.isEmpty()) {
        changed.await();
      }
      for (long left = nanosLeft(); left > 0; left = nanosLeft()) {
        var unused = changed.awaitNanos(left);
      }
      long number = ++batches;
      var batch = new Batch<>(waiting, () -> answered(number));
      waiting = new ArrayList<>();
      waits = 0;
      takenNanos = System.nanoTime();
      onItsWay = true;
      return batch;
    } finally {
      lock.unlock();
    }
  }

  private long nanosLeft() {
    long now = System.nanoTime();
    long most = firstNanos + longestNanos - now;
    long gathering = waits == 0 ? firstNanos + gatherNanos - now : 0;
    return onItsWay ? most : Math.min(most, Math.max(gathering, restEndNanos - now));
  }

  private void answered(long number) {
    lock.lock();
    try {
      if (number == batches) {
        long now = System.nanoTime();
        onItsWay = false;
        restEndNanos = waits >= BUSY_WAITS ? now + (now - takenNanos) : now;
        if (!waiting.isEmpty()) {
          changed.signal();
        }
      }
    } finally {
      lock.unlock();
    }
  }
}
