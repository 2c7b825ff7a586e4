package dev.muster.kit.streams;

import org.apache.kafka.streams.processor.api.ProcessingContext;

/** Asks Streams to commit a partition once somebody waits for that, or {@link LazyCommit} says. */
final class CommitTrigger {
  private final ProcessingContext context;
  private final PendingCommits pending;
  private final LazyCommit lazy = new LazyCommit();
  private final Alarm alarm;
  private boolean awaited;

  CommitTrigger(ProcessingContext context, PendingCommits pending) {
    this.context = context;
    this.pending = pending;
    this.alarm = new Alarm(context, this::commitIfDue);
  }

  /** Notes a command, or a round of the clock, whose effects must be committed. */
  void applied(long nowMs) {
    lazy.applied(nowMs);
  }

  /** Notes that a transaction is open, if no command has shown that. */
  void opened(long nowMs) {
    if (!lazy.isComing()) {
      lazy.applied(nowMs);
    }
  }

  /** See {@link Outbox#commitSoon}. */
  void awaited() {
    awaited = true;
  }

  /** See {@link Outbox#commitPromptly}. */
  void followed() {
    lazy.followed(context.currentSystemTimeMs());
  }

  /** Within a batch, whoever waits is served at its end, unless the batch takes long. */
  void commitIfOverdue(long nowMs) {
    if (lazy.dueMs() <= nowMs) {
      context.commit();
    }
  }

  void commitIfDue(long nowMs) {
    int partition = context.taskId().partition();
    pending.setCommitComing(partition, lazy.isComing());
    boolean asked = pending.takeAsk(partition);
    if (asked || awaited || lazy.dueMs() <= nowMs) {
      context.commit();
    } else {
      // A query may ask meanwhile.
      alarm.set(Math.min(lazy.dueMs(), nowMs + LazyCommit.BRIEF_PAUSE.toMillis()));
    }
  }

  /** Nothing is left to commit, or the partition has gone. */
  void reset() {
    awaited = false;
    lazy.committed();
    pending.setCommitComing(context.taskId().partition(), false);
    alarm.set(Long.MAX_VALUE);
  }
}
