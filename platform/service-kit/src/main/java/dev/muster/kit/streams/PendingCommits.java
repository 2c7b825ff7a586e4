package dev.muster.kit.streams;

import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;

/** Between a service's thread and its queries: what is applied, and who waits for its commit. */
final class PendingCommits {
  private final Map<Integer, Long> applied = new ConcurrentHashMap<>();
  private final Set<Integer> asked = ConcurrentHashMap.newKeySet();
  private final Set<Integer> coming = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean wasComing = new AtomicBoolean();

  void applying(int partition, long offset) {
    applied.merge(partition, offset, Math::max);
  }

  /** Goes back to that offset, since the command after it changed nothing that a query awaits. */
  void withdraw(int partition, long before) {
    applied.put(partition, before);
  }

  /** The offset of the last command that may have had effects, committed or not. */
  long applied(int partition) {
    return applied.getOrDefault(partition, -1L);
  }

  void ask(int partition) {
    asked.add(partition);
  }

  /** Whether a query has asked for a commit since the last call. */
  boolean takeAsk(int partition) {
    return asked.remove(partition);
  }

  void setCommitComing(int partition, boolean isComing) {
    if (isComing) {
      coming.add(partition);
      wasComing.set(true);
    } else {
      coming.remove(partition);
    }
  }

  /** Whether a commit is coming, or has been since the last call. */
  boolean takeBusy() {
    return wasComing.getAndSet(false) || !coming.isEmpty();
  }
}
