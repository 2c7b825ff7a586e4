package dev.muster.worker.backtest;

import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Planned;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * What a backtest's tasks have spent, against its limit. A call counts at its worst until it ends.
 */
public final class CostTally {
  private final long mostMicros;
  private final Map<String, Long> byTask = new HashMap<>();
  private final Set<String> cutShort = new TreeSet<>();
  private final Set<String> refusedTasks = new TreeSet<>();
  private long micros;

  CostTally(long mostMicros) {
    this.mostMicros = mostMicros;
  }

  public synchronized long micros() {
    return micros;
  }

  /** The originals whose repeats were refused a call. */
  public synchronized Set<String> cutShort() {
    return Set.copyOf(cutShort);
  }

  /** Takes note of the entry's usage, unless it plans a call that does not fit. */
  synchronized boolean admits(JournalEntry entry, String originalId) {
    String task = entry.getRef().getTaskId();
    long more = entry.getUsage().getCostMicros() - byTask.getOrDefault(task, 0L);
    if (entry.getBody() instanceof Planned && micros + more > mostMicros) {
      cutShort.add(originalId);
      refusedTasks.add(task);
      return false;
    }
    if (refusedTasks.contains(task)) {
      // Its last entries still count the call that was never made.
      return true;
    }
    micros += more;
    byTask.merge(task, more, Long::sum);
    return true;
  }
}
