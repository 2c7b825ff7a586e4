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
  static void start(CommandContext context, Kind kind, String id) {
    save(context, kind, id, 0);
  }

  /** Drops the sweeps over a task's children. */
  static void cancelOf(CommandContext context, TaskState task) {
    for (Kind kind : List.of(Kind.STOP_CHILDREN, Kind.REVIVE_CHILDREN, Kind.RELEASE_CHILDREN)) {
      context.draft.delete(Tables.SWEEPS.key(kind.name()).and(task.getTaskId()));
    }
  }

  static boolean anyLeft(CommandContext context) {
    return context.draft.first(Tables.SWEEPS.all()) != null;
  }

  /** Runs after every command: carries sweeps on, and fills the slots that have come free. */
  static void settle(CommandContext context) {
    boolean filled;
    do {
      sweep(context);
      filled =
          requireNonNullElse(context.isolateResult("the gate", "", () -> Gate.fill(context)), true);
    } while (filled && context.isFresh() && anyLeft(context));
    if (!filled) {
      start(context, Kind.FILL_SLOTS, "");
    }
  }

  private static void sweep(CommandContext context) {
    // Half of the effort is left for the gate, so that a large stop holds up no other run.
    for (Row<Pointer> row = next(context); row != null && context.isFresh(); row = next(context)) {
      String[] detail = row.value().getDetail().split(" ", 2);
      Kind kind = Kind.valueOf(detail[0]);
      String id = row.value().getId();
      context.draft.delete(row.key());
      Long cursor =
          context.isolateResult(
              "the sweep " + kind + " of",
              id,
              () -> advance(context, kind, id, Long.parseLong(detail[1])),
              () -> abandon(context, kind, id));
      // If the slice started this sweep over, that stands.
      if (cursor != null && context.draft.get(row.key()) == null) {
        save(context, kind, id, cursor);
      }
    }
  }

  /** A parent whose children cannot be let through would wait for them until its deadline. */
  private static void abandon(CommandContext context, Kind kind, String id) {
    if (kind == Kind.RELEASE_CHILDREN) {
      Isolation.failTask(context, id);
    }
  }

  /** Short sweeps go first: a parent's next child must not wait for another run's stop. */
  private static @Nullable Row<Pointer> next(CommandContext context) {
    Row<Pointer> first = context.draft.first(Tables.SWEEPS.all());
    if (first == null) {
      return null;
    }
    return requireNonNullElse(
        context.draft.first(Tables.SWEEPS.key(Kind.RELEASE_CHILDREN.name())), first);
  }

  /** Does one slice, and returns where to go on, or null when the sweep is done. */
  private static @Nullable Long advance(CommandContext context, Kind kind, String id, long cursor) {
    return switch (kind) {
      case STOP_RUN ->
          visit(context, Tables.MEMBERS.key(id), cursor, task -> Stops.endIfClosed(context, task));
      case REVIVE_RUN ->
          visit(context, Tables.MEMBERS.key(id), cursor, task -> Resumes.reviveRoot(context, task));
      case STOP_CHILDREN ->
          visit(
              context,
              Spawns.childrenOf(context.task(id)),
              cursor,
              task -> Stops.endIfClosed(context, task));
      case REVIVE_CHILDREN ->
          visit(
              context,
              Spawns.childrenOf(context.task(id)),
              cursor,
              task -> Resumes.reviveChild(context, task));
      case RELEASE_CHILDREN -> Gate.releaseChild(context, id) ? cursor : null;
      case REFILE_WRITERS ->
          visit(context, Tables.MEMBERS.key(id), cursor, task -> Writers.refile(context, task));
      case FORGET_RUN -> Retention.forgetSome(context, id, cursor);
      case FILL_SLOTS -> null;
    };
  }

  private static @Nullable Long visit(
      CommandContext context, RowKey<Pointer> tasks, long cursor, Consumer<TaskState> action) {
    List<Row<Pointer>> page = context.draft.scan(tasks.and(cursor), tasks.end(), PAGE);
    for (Row<Pointer> row : page) {
      context.spend();
      String id = row.value().getId();
      TaskState task = context.findTask(id);
      if (task != null) {
        context.isolate("the swept task", id, () -> action.accept(task));
      }
    }
    return page.size() < PAGE ? null : page.getLast().key().lastNumber() + 1;
  }

  private static void save(CommandContext context, Kind kind, String id, long cursor) {
    context.draft.put(
        Tables.SWEEPS.key(kind.name()).and(id), new Pointer(id, kind.name() + " " + cursor));
  }
}
