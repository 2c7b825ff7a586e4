package dev.muster.memory.store;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.StoreView;
import dev.muster.schemas.memory.Memory;
import dev.muster.schemas.memory.MemoryIds;
import dev.muster.schemas.memory.MemoryState;
import dev.muster.schemas.wire.StoredSerde;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The memories that wait for a person, by user and id. */
public final class ReviewQueue {
  private static final String SEPARATOR = "\n";

  private ReviewQueue() {}

  static boolean holds(Memory memory) {
    boolean flagged =
        !memory.getConflictsWith().isEmpty()
            || memory.getEvidenceRetracted()
            || memory.getDemoted();
    return memory.getState() == MemoryState.CANDIDATE
        || (memory.getState() == MemoryState.ACTIVE && flagged);
  }

  /** Where a page that ends with this memory goes on. No user's name holds the separator. */
  public static String cursor(Memory memory) {
    return memory.getUser() + SEPARATOR + memory.getId();
  }

  /** Orders memories as the queue of one partition does, so that partitions can be merged. */
  public static Key key(Memory memory) {
    return key(cursor(memory));
  }

  /** One user's part of the queue, or with none given, this partition's. */
  public static List<Memory> page(
      StoreView view,
      @Nullable String user,
      @Nullable String after,
      int limit,
      Predicate<Memory> wanted) {
    Key prefix = user == null ? UserRecords.REVIEW : UserRecords.REVIEW.text(user);
    Key from = after == null || key(after).compareTo(prefix) < 0 ? prefix : key(after).end();
    List<Memory> page = new ArrayList<>();
    view.scan(
        from,
        prefix.end(),
        (key, value) -> {
          List<String> userAndId = StoredSerde.of(MemoryIds.class).decode(value).getIds();
          // An entry outlives a forgotten user until the sweep reaches it.
          Memory memory = UserRecords.of(view, userAndId.getFirst()).memory(userAndId.getLast());
          if (memory != null && holds(memory) && wanted.test(memory)) {
            page.add(memory);
          }
          return page.size() < limit;
        });
    return page;
  }

  private static Key key(String cursor) {
    List<String> parts = List.of(cursor.split(SEPARATOR, 2));
    return UserRecords.REVIEW.text(parts.getFirst()).text(parts.getLast());
  }
}
