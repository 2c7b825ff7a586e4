package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Work that grows with a run. It is stored with a cursor, and each command does a slice at most.
 */
final class Sweeps {
  /** The names are stored. */
  enum Kind {
    STOP_RUN,
    STOP_CHILDREN,
    REVIVE_RUN,
    REVIVE_CHILDREN,
    RELEASE_CHILDREN,
    REFILE_WRITERS,
    FORGET_RUN,
    /** Only asks for a tick, at which the gate goes on. */
    FILL_SLOTS
  }

  private static final int PAGE = 64;

  private Sweeps() {}

  /** Starts a sweep, or starts it over. */
  static void start(Turn turn, Kind kind, String id) {
    save(turn, kind, id, 0);
  }

  static boolean anyLeft(Turn turn) {
    return turn.draft.first(Tables.SWEEPS.all()) != null;
  }

  /** Runs after every command: carries sweeps on, and fills the slots that have come free. */
  static void settle(Turn turn) {
    boolean filled;
    do {
      sweep(turn);
      filled = requireNonNullElse(turn.isolateResult("the gate", "", () -> Gate.fill(turn)), true);
    } while (filled && turn.isFresh() && anyLeft(turn));
    if (!filled) {
      start(turn, Kind.FILL_SLOTS, "");
    }
  }

  private static void sweep(Turn turn) {
    // Half of the effort is left for the gate, so that a large stop holds up no other run.
    for (Row<Pointer> row = next(turn); row != null && turn.isFresh(); row = next(turn)) {
      String[] detail = row.value().getDetail().split(" ", 2);
      Kind kind = Kind.valueOf(detail[0]);
      String id = row.value().getId();
      turn.draft.delete(row.key());
      Long cursor =
          turn.isolateResult(
              "the sweep " + kind + " of",
              id,
              () -> advance(turn, kind, id, Long.parseLong(detail[1])),
              () -> abandon(turn, kind, id));
      // If the slice started this sweep over, that stands.
      if (cursor != null && turn.draft.get(row.key()) == null) {
        save(turn, kind, id, cursor);
      }
    }
  }

  /** A parent whose children cannot be let through would wait for them until its deadline. */
  private static void abandon(Turn turn, Kind kind, String id) {
    if (kind == Kind.RELEASE_CHILDREN) {
      Isolation.failTask(turn, id);
    }
  }

  /** Short sweeps go first: a parent's next child must not wait for another run's stop. */
  private static @Nullable Row<Pointer> next(Turn turn) {
    Row<Pointer> first = turn.draft.first(Tables.SWEEPS.all());
    if (first == null) {
      return null;
    }
    return requireNonNullElse(
        turn.draft.first(Tables.SWEEPS.key(Kind.RELEASE_CHILDREN.name())), first);
  }

  /** Does one slice, and returns where to go on, or null when the sweep is done. */
  private static @Nullable Long advance(Turn turn, Kind kind, String id, long cursor) {
    return switch (kind) {
      case STOP_RUN ->
          visit(turn, Tables.MEMBERS.key(id), cursor, task -> Stops.endIfClosed(turn, task));
      case REVIVE_RUN ->
          visit(turn, Tables.MEMBERS.key(id), cursor, task -> Resumes.reviveRoot(turn, task));
      case STOP_CHILDREN ->
          visit(
              turn,
              Spawns.childrenOf(turn.task(id)),
              cursor,
              task -> Stops.endIfClosed(turn, task));
      case REVIVE_CHILDREN ->
          visit(
              turn,
              Spawns.childrenOf(turn.task(id)),
              cursor,
              task -> Resumes.reviveChild(turn, task));
      case RELEASE_CHILDREN -> Gate.releaseChild(turn, id) ? cursor : null;
      case REFILE_WRITERS ->
          visit(turn, Tables.MEMBERS.key(id), cursor, task -> Writers.refile(turn, task));
      case FORGET_RUN -> Retention.forgetSome(turn, id, cursor);
      case FILL_SLOTS -> null;
    };
  }

  private static @Nullable Long visit(
      Turn turn, RowKey<Pointer> tasks, long cursor, Consumer<TaskState> action) {
    List<Row<Pointer>> page = turn.draft.scan(tasks.and(cursor), tasks.end(), PAGE);
    for (Row<Pointer> row : page) {
      turn.spend();
      String id = row.value().getId();
      TaskState task = turn.findTask(id);
      if (task != null) {
        turn.isolate("the swept task", id, () -> action.accept(task));
      }
    }
    return page.size() < PAGE ? null : page.getLast().key().lastNumber() + 1;
  }

  private static void save(Turn turn, Kind kind, String id, long cursor) {
    turn.draft.put(
        Tables.SWEEPS.key(kind.name()).and(id), new Pointer(id, kind.name() + " " + cursor));
  }
}
