package dev.muster.worker.connection;

import java.time.Duration;
import java.util.TreeMap;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.LongSupplier;

/** Knows until when the scheduler certainly has not evicted this worker. */
final class Lease {
  /**
   * The scheduler's 10 s, less a margin for the time between a check and the call that follows it.
   */
  private static final long NANOS = Duration.ofSeconds(9).toNanos();

  private final LongSupplier clock;
  private final ReentrantLock lock = new ReentrantLock();
  private final Condition renewed = lock.newCondition();
  private final TreeMap<Long, Long> sentAt = new TreeMap<>();
  private volatile long endsAt;

  Lease(LongSupplier clock) {
    this.clock = clock;
    this.endsAt = clock.getAsLong();
  }

  /** The lease runs from when a heartbeat was sent, since its answer may be long on the way. */
  void sending(long beat) {
    lock.lock();
    try {
      sentAt.putIfAbsent(beat, clock.getAsLong());
      sentAt.values().removeIf(time -> clock.getAsLong() - time > NANOS && sentAt.size() > 1);
    } finally {
      lock.unlock();
    }
  }

  void answered(long beat) {
    lock.lock();
    try {
      Long sent = sentAt.get(beat);
      sentAt.headMap(beat, true).clear();
      if (sent != null) {
        endsAt = sent + NANOS;
        renewed.signalAll();
      }
    } finally {
      lock.unlock();
    }
  }

  boolean holds() {
    return clock.getAsLong() - endsAt < 0;
  }

  void await() throws InterruptedException {
    if (holds()) {
      return;
    }
    lock.lockInterruptibly();
    try {
      while (!holds()) {
        renewed.await();
      }
    } finally {
      lock.unlock();
    }
  }
}
