package dev.muster.memory.store;

import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryChange;
import dev.muster.schemas.memory.MemoryState;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The changes of a memory and of those that it replaced, as one story. */
public final class History {
  private static final int MOST_IDS = 200;

  private History() {}

  /** The changes before a sequence number, newest first. */
  public static List<MemoryChange> of(
      UserRecords userRecords, Memory memory, long before, int limit) {
    if (memory.getState() == MemoryState.FORGOTTEN) {
      // Earlier entries may still wait for maintenance to delete them.
      return userRecords.history(memory.getId(), before, 1).stream()
          .filter(change -> change.getSequence() >= memory.getPosition())
          .toList();
    }
    List<MemoryChange> changes = new ArrayList<>();
    Set<String> seen = new HashSet<>();
    Deque<Memory> open = new ArrayDeque<>(List.of(memory));
    while (!open.isEmpty() && seen.size() < MOST_IDS) {
      Memory next = open.removeFirst();
      if (next.getState() != MemoryState.FORGOTTEN && seen.add(next.getId())) {
        changes.addAll(userRecords.history(next.getId(), before, limit));
        next.getReplaces().stream()
            .flatMap(id -> Stream.ofNullable(userRecords.memory(id)))
            .forEach(open::add);
      }
    }
    return changes.stream()
        .sorted(Comparator.comparingLong(MemoryChange::getSequence).reversed())
        .limit(limit)
        .toList();
  }
}
