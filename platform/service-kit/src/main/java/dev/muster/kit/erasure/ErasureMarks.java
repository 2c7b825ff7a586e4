package dev.muster.kit.erasure;

import dev.muster.kit.store.Key;
import dev.muster.kit.store.Store;
import dev.muster.kit.store.StoreView;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.ErasedTask;
import dev.muster.schemas.erasure.Erasure;
import dev.muster.schemas.erasure.ErasureCursor;
import java.util.List;
import java.util.Optional;

/** The hashes by which a store knows erased users and tasks, and so refuses their late writes. */
public final class ErasureMarks {
  private static final Key USERS = Key.of('!');
  private static final Key TASKS = Key.of('#');

  private ErasureMarks() {}

  /** The user's latest erasure, from the moment that it began here. */
  public static Optional<Erasure> latest(StoreView view, String userHash) {
    return cursor(view, userHash).map(ErasureCursor::getErasure);
  }

  /** The latest erasure of each user. */
  public static List<Erasure> all(StoreView view) {
    return view.list(USERS, null, Integer.MAX_VALUE, ErasureCursor.class).stream()
        .map(ErasureCursor::getErasure)
        .toList();
  }

  /** Whether an erasure covers the user's task that was admitted at this offset. */
  public static boolean coversUser(StoreView view, String userHash, long incarnation) {
    return latest(view, userHash).filter(last -> incarnation <= last.getOffset()).isPresent();
  }

  public static boolean coversTask(StoreView view, String taskId, long incarnation) {
    return view.get(TASKS.text(Hashes.sha256(taskId)).number(incarnation)) != null;
  }

  /** For a record that does not say which use of a task id it belongs to. */
  public static boolean coversTaskId(StoreView view, String taskId) {
    Key uses = TASKS.text(Hashes.sha256(taskId));
    boolean[] found = {false};
    view.scan(
        uses,
        uses.end(),
        (key, value) -> {
          found[0] = true;
          return false;
        });
    return found[0];
  }

  static void add(Store store, ErasedTask task) {
    store.put(TASKS.text(task.getIdHash()).number(task.getIncarnation()), new byte[0]);
  }

  static Optional<ErasureCursor> cursor(StoreView view, String userHash) {
    return view.get(USERS.text(userHash), ErasureCursor.class);
  }

  static void save(Store store, ErasureCursor cursor) {
    store.put(USERS.text(cursor.getErasure().getUserHash()), cursor);
  }
}
