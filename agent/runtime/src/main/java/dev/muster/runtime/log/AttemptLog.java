package dev.muster.runtime.log;

import dev.muster.api.TaskLog;
import dev.muster.schemas.journal.Printed;
import java.io.OutputStream;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;

/**
 * Passes what an attempt's programs print to its journal, about once a second and within bounds.
 */
public final class AttemptLog implements AutoCloseable {
  /** After this much, only the end of what a program prints is kept, once it has exited. */
  private static final int ALLOWANCE = 1024 * 1024;

  /** What an entry costs besides its text, so that a trickle is bounded too. */
  private static final int ENTRY_COST = 100;

  private static final int HEAD_BYTES = 128 * 1024;
  private static final int TAIL_BYTES = 16 * 1024;
  private static final long PERIOD_MILLIS = 1_000;
  private static final String WITHHELD =
      "[The agent has read a sensitive result, so what it prints from here on is not kept.]\n";

  private record Open(int step, String source, String stream, SecretMask mask, LineBuffer lines) {}

  private final Consumer<Printed> journal;
  private final List<Open> streams = new CopyOnWriteArrayList<>();
  private final ReentrantLock writing = new ReentrantLock();
  private final AtomicBoolean ticking = new AtomicBoolean();
  private final AtomicLong spent = new AtomicLong();
  private volatile boolean withholding;
  private volatile boolean closed;

  public AttemptLog(Consumer<Printed> journal) {
    this.journal = journal;
  }

  /** The log of the tool call with that number, or with 0 that of the agent itself. */
  public TaskLog of(int step, String source) {
    return (stream, secrets) -> open(step, source, stream, secrets);
  }

  private OutputStream open(int step, String source, String stream, Map<String, String> secrets) {
    if (closed || (withholding && step == 0)) {
      return OutputStream.nullOutputStream();
    }
    var lines = new LineBuffer(spent.get() < ALLOWANCE ? HEAD_BYTES : 0, TAIL_BYTES);
    streams.add(new Open(step, source, stream, SecretMask.forLines(secrets), lines));
    if (ticking.compareAndSet(false, true)) {
      Thread.ofVirtual().name("task-log").start(this::tick);
    }
    return lines;
  }

  private void tick() {
    try {
      while (!closed) {
        // All attempts wake together, so that their entries share one write to disk.
        Thread.sleep(PERIOD_MILLIS - System.currentTimeMillis() % PERIOD_MILLIS);
        flush();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Journals the lines so far. */
  public void flush() {
    writing.lock();
    try {
      for (Open open : List.copyOf(streams)) {
        boolean ended = open.lines().isClosed();
        if (ended || spent.get() < ALLOWANCE) {
          write(open, open.lines().take());
        }
        if (ended) {
          streams.remove(open);
        }
      }
    } finally {
      writing.unlock();
    }
  }

  /** Keeps nothing more of what the agent itself prints. */
  public void withholdAgent() {
    withholding = true;
    writing.lock();
    try {
      for (Open open : List.copyOf(streams)) {
        if (open.step() == 0) {
          write(open, open.lines().take() + WITHHELD);
          streams.remove(open);
        }
      }
    } finally {
      writing.unlock();
    }
  }

  private void write(Open open, String text) {
    if (!text.isEmpty() && !closed) {
      spent.addAndGet(text.length() + ENTRY_COST);
      journal.accept(
          new Printed(open.step(), open.source(), open.stream(), open.mask().apply(text)));
    }
  }

  /** Journals what is left. Nothing is written afterwards. */
  @Override
  public void close() {
    writing.lock();
    try {
      streams.forEach(open -> open.lines().close());
      flush();
      closed = true;
    } finally {
      writing.unlock();
    }
  }
}
