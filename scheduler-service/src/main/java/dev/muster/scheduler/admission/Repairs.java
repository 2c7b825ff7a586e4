package dev.muster.scheduler.admission;

import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.Repair;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Status;
import org.jspecify.annotations.Nullable;

/** Stops or resumes a task that a search found, unless it has changed since. */
final class Repairs {
  private Repairs() {}

  static String repair(CommandContext context, Repair repair, @Nullable String principal) {
    String id = repair.getTaskId();
    TaskState task = context.findTask(id);
    if (task == null || task.getIncarnation() != repair.getIncarnation()) {
      throw new AdmissionRefusal(
          RefusalCode.NOT_FOUND, "the scheduler has forgotten task " + id + "; submit it anew");
    }
    String obstacle = repair.getStop() ? againstStop(context, task) : againstResume(task, repair);
    if (obstacle != null) {
      throw AdmissionRefusal.wrongState("task " + id + " " + obstacle);
    }
    return repair.getStop()
        ? Stops.stop(context, new Stop(id, null), principal)
        : Resumes.resume(context, new Resume(id, null, repair.getBudget()), principal);
  }

  private static @Nullable String againstStop(CommandContext context, TaskState task) {
    if (Records.isOver(task)) {
      return "has already ended";
    }
    // A child with a stop of its own would not come back when its parent is resumed.
    return task.getEnding() != null || Gate.closedBy(context, task) != null
        ? "is being stopped already"
        : null;
  }

  private static @Nullable String againstResume(TaskState task, Repair repair) {
    if (task.getGeneration() != repair.getGeneration()) {
      return "has been resumed since it was found";
    }
    return task.getPhase() == Phase.ENDED && task.getStatus() == Status.SUCCEEDED
        ? "succeeded"
        : null;
  }
}
