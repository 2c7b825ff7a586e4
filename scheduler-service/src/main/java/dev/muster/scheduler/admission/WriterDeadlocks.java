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

  static void breakOne(Turn turn) {
    List<Pointer> holders = turn.draft.values(Tables.WRITERS.all());
    if (holders.stream().map(Pointer::getDetail).distinct().count() < 2) {
      return;
    }
    List<TaskState> stuck = new ArrayList<>();
    for (Pointer holder : holders) {
      TaskState lead = turn.task(holder.getId());
      if (lead.getPhase() == Phase.WAITING && Waits.blockerOf(turn, lead) == Blocker.CHILDREN) {
        Lines.headsUnder(turn, lead).stream()
            .filter(child -> Gate.check(turn, child) == Blocker.WORKSPACE)
            .forEach(stuck::add);
      }
    }
    boolean fewer = true;
    while (fewer) {
      List<TaskState> among = List.copyOf(stuck);
      fewer = stuck.removeIf(child -> !isInCycle(turn, child, among));
    }
    if (!stuck.isEmpty()) {
      TaskState newest = Collections.max(stuck, Comparator.comparingLong(TaskState::getTicket));
      String why =
          "its lead holds one workspace, and it would wait for ever for another, which "
              + Explanations.writersInTheWay(turn, newest)
              + " holds until its own children get theirs";
      Endings.cancel(turn, newest, new Ending(Reason.ERROR, why, false));
    }
  }

  /** Whether all in its way wait for one of these tasks, and one of them waits for it. */
  private static boolean isInCycle(Turn turn, TaskState child, List<TaskState> stuck) {
    return Writers.inTheWayOf(turn, child).stream()
            .allMatch(
                holder -> stuck.stream().anyMatch(other -> Writers.isWithin(turn, other, holder)))
        && stuck.stream()
            .flatMap(other -> Writers.inTheWayOf(turn, other).stream())
            .anyMatch(holder -> Writers.isWithin(turn, child, holder));
  }
}
