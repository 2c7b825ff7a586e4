package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.AttemptRef;
import dev.muster.schemas.admission.Outage;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.admission.Wait;
import java.time.Instant;
import java.util.List;
import java.util.stream.Collectors;

/**
 * Tasks that are parked until a model is back. They return no faster than slots take them, since a
 * provider that limits its rate soon pauses again, and each task in the queue would then run for
 * nothing.
 */
final class ModelWaits {
  private static final int PAGE = 64;

  private ModelWaits() {}

  static void add(Turn turn, TaskState task) {
    for (String model : modelsOf(task)) {
      turn.draft.put(keyOf(task, model), Records.pointer(task.getTaskId()));
    }
  }

  static void remove(Turn turn, TaskState task) {
    modelsOf(task).forEach(model -> turn.draft.delete(keyOf(task, model)));
  }

  static boolean allPaused(Turn turn, Wait wait) {
    return wait.getModels().stream()
        .allMatch(model -> turn.draft.get(Tables.OUTAGES.key(model)) != null);
  }

  /** Tasks take turns, so that one whose own request fails cannot keep the others waiting. */
  static boolean wakeProbe(Turn turn, Outage outage) {
    List<Pointer> first = turn.draft.values(Tables.MODEL_QUEUE.key(outage.getModel()), PAGE);
    if (!first.isEmpty()) {
      TaskState task = turn.task(first.get(outage.getFailures() % first.size()).getId());
      Waits.wake(turn, task, "it is to probe model " + outage.getName());
    }
    return !first.isEmpty();
  }

  static void recover(Turn turn, String model) {
    turn.draft.put(Tables.RECOVERED.key(model), Records.pointer(model));
    topUp(turn);
  }

  /** Keeps enough tasks in the queue to fill every slot. */
  static void topUp(Turn turn) {
    release(turn, turn.limits().getSlots() - turn.totals.getQueued());
  }

  /** A queue that is full of other tasks, or of blocked ones, must not keep these out for ever. */
  static void tick(Turn turn) {
    release(turn, Math.max(1, turn.limits().getSlots() - turn.totals.getRunning()));
  }

  private static void release(Turn turn, long most) {
    for (Pointer recovered : turn.draft.values(Tables.RECOVERED.all())) {
      String model = recovered.getId();
      for (int released = 0; released < Math.min(most, PAGE); released++) {
        Row<Pointer> first = turn.draft.first(Tables.MODEL_QUEUE.key(model));
        if (first == null || turn.draft.get(Tables.OUTAGES.key(model)) != null) {
          turn.draft.delete(Tables.RECOVERED.key(model));
          break;
        }
        Waits.wakeIfDue(turn, turn.task(first.value().getId()));
      }
    }
  }

  /** Of a task whose models are all paused. */
  static String explain(Turn turn, TaskState task) {
    return modelsOf(task).stream()
        .map(model -> describe(turn.draft.require(Tables.OUTAGES.key(model))))
        .collect(Collectors.joining("; or for ", "it waits for ", ""));
  }

  private static String describe(Outage outage) {
    AttemptRef probe = outage.getProbe();
    String next =
        probe != null
            ? "task " + probe.getTaskId() + " is probing it"
            : outage.getProbeOpen()
                ? "the next probe is due now"
                : "the next probe is at " + Instant.ofEpochMilli(outage.getNextProbeMs());
    return "model %s, which has been down since %s (%s); %s"
        .formatted(
            outage.getName(), Instant.ofEpochMilli(outage.getSinceMs()), outage.getCause(), next);
  }

  private static List<String> modelsOf(TaskState task) {
    return requireNonNull(task.getWaitsFor()).getModels();
  }

  private static RowKey<Pointer> keyOf(TaskState task, String model) {
    return Tables.MODEL_QUEUE.key(model).and(-(long) task.getPriority()).and(task.getTicket());
  }
}
