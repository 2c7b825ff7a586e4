package dev.muster.scheduler.admission;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Blocker;
import dev.muster.schemas.admission.Ending;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Reason;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;

/**
 * Leads in several workspaces can each wait for a child that needs another's. Nothing would ever
 * move, so the newest of those children is ended, and its lead hears why.
 */
final class WriterDeadlocks {
  private WriterDeadlocks() {}

  static void breakOne(CommandContext context) {
    List<Pointer> holders = context.draft.values(Tables.WRITERS.all());
    if (holders.stream().map(Pointer::getDetail).distinct().count() < 2) {
      return;
    }
    List<TaskState> stuck = new ArrayList<>();
    for (Pointer holder : holders) {
      TaskState lead = context.task(holder.getId());
      if (lead.getPhase() == Phase.WAITING && Waits.blockerOf(context, lead) == Blocker.CHILDREN) {
        TaskQueues.headsUnder(context, lead).stream()
            .filter(child -> Gate.check(context, child) == Blocker.WORKSPACE)
            .forEach(stuck::add);
      }
    }
    boolean fewer = true;
    while (fewer) {
      List<TaskState> among = List.copyOf(stuck);
      fewer = stuck.removeIf(child -> !isInCycle(context, child, among));
    }
    if (!stuck.isEmpty()) {
      TaskState newest = Collections.max(stuck, Comparator.comparingLong(TaskState::getTicket));
      String why =
          "its lead holds one workspace, and it would wait for ever for another, which "
              + Explanations.writersInTheWay(context, newest)
              + " holds until its own children get theirs";
      Endings.cancel(context, newest, new Ending(Reason.ERROR, why, false));
    }
  }

  /** Whether all in its way wait for one of these tasks, and one of them waits for it. */
  private static boolean isInCycle(CommandContext context, TaskState child, List<TaskState> stuck) {
    return Writers.inTheWayOf(context, child).stream()
            .allMatch(
                holder ->
                    stuck.stream().anyMatch(other -> Writers.isWithin(context, other, holder)))
        && stuck.stream()
            .flatMap(other -> Writers.inTheWayOf(context, other).stream())
            .anyMatch(holder -> Writers.isWithin(context, child, holder));
  }
}
