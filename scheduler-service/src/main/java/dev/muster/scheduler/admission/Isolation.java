package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Draft;
import dev.muster.scheduler.admission.state.StoreFailure;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Reason;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a fault in one item of stored work, such as a timer or a queued task, from failing the
 * command that happens to reach it. That item would be there for the next command too.
 *
 * <p>A failure abandons the draft. The command is then decided again from its start, and this time
 * the item gets its next fallback, or is skipped if it has none left.
 */
final class Isolation {
  /** Asks for the command to be decided again. */
  static final class Retry extends RuntimeException {
    private static final long serialVersionUID = 1;

    private Retry(RuntimeException cause) {
      super(cause);
    }
  }

  static final Ending ENDING =
      new Ending(Reason.ERROR, "the scheduler met an internal error; its log has the cause", false);

  private record Item(String kind, String id) {}

  private final Map<Item, Integer> failures = new HashMap<>();
  private final List<RuntimeException> faults = new ArrayList<>();
  private boolean checksSizes;

  /** The usual fallback. It fails if the task is ending already, which then did not help. */
  static void failTask(CommandContext context, String id) {
    TaskState task = context.task(id);
    if (Records.isOver(task) || task.getEnding() != null) {
      throw new IllegalStateException(id + " is ending already");
    }
    Endings.cancel(context, task, ENDING);
  }

  /** The result of the work, or null if it has failed. */
  <T> @Nullable T run(
      Draft draft, String kind, String id, Supplier<@Nullable T> work, Runnable... fallbacks) {
    var item = new Item(kind, id);
    int failed = failures.getOrDefault(item, 0);
    if (failed > fallbacks.length) {
      return null;
    }
    checkSizes(draft);
    try {
      T result = null;
      if (failed == 0) {
        result = work.get();
      } else {
        fallbacks[failed - 1].run();
      }
      checkSizes(draft);
      return result;
    } catch (StoreFailure | Retry e) {
      throw e;
    } catch (RuntimeException e) {
      failures.put(item, failed + 1);
      if (failed == 0) {
        note((kind + " " + id).strip() + " was set aside", e);
      }
      throw new Retry(e);
    }
  }

  /** A value that cannot be stored shows only at the end, so the next try looks after each item. */
  RuntimeException locate(RuntimeException unstorable) {
    if (checksSizes) {
      return unstorable;
    }
    checksSizes = true;
    return new Retry(unstorable);
  }

  void note(String outcome, RuntimeException cause) {
    faults.add(new IllegalStateException(outcome, cause));
  }

  List<RuntimeException> faults() {
    return faults;
  }

  private void checkSizes(Draft draft) {
    if (checksSizes) {
      draft.checkSizes();
    }
  }
}
