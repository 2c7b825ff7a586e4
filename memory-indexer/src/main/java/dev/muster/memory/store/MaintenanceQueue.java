package dev.muster.memory.store;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.schemas.memory.Chore;
import dev.muster.schemas.wire.StoredSerde;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/** One partition's maintenance, in the order in which it is due. */
public final class MaintenanceQueue {
  static final Key CHORES = Key.of('c');

  private final Store store;
  // Deleted keys slow a scan until compaction, so each one starts where the last stopped.
  private Key cursor = CHORES;
  private Instant nextDue;

  public MaintenanceQueue(Store store) {
    this.store = store;
    this.nextDue = first().map(Chore::getDue).orElse(Instant.MAX);
  }

  /** Answers without reading the store, so an idle service can ask often. */
  public boolean anyDue(Instant now) {
    return !nextDue.isAfter(now);
  }

  public void add(Chore chore) {
    Key key = key(chore);
    store.put(key, chore);
    if (key.compareTo(cursor) < 0) {
      cursor = key;
    }
    if (chore.getDue().isBefore(nextDue)) {
      nextDue = chore.getDue();
    }
  }

  public Optional<Chore> takeDue(Instant now) {
    Optional<Chore> first = first();
    nextDue = first.map(Chore::getDue).orElse(Instant.MAX);
    if (!anyDue(now)) {
      return Optional.empty();
    }
    cursor = key(first.orElseThrow());
    store.delete(cursor);
    return first;
  }

  private Optional<Chore> first() {
    List<Chore> found = new ArrayList<>();
    store.scan(
        cursor,
        CHORES.end(),
        (key, value) -> !found.add(StoredSerde.of(Chore.class).decode(value)));
    return found.stream().findFirst();
  }

  private static Key key(Chore chore) {
    return CHORES
        .number(chore.getDue().toEpochMilli())
        .text(chore.getUser())
        .number(chore.getEpoch())
        .text(chore.getKind().name())
        .text(chore.getId());
  }
}
