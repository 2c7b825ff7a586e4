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

  static void add(CommandContext context, TaskState task) {
    for (String model : modelsOf(task)) {
      context.draft.put(keyOf(task, model), Records.pointer(task.getTaskId()));
    }
  }

  static void remove(CommandContext context, TaskState task) {
    modelsOf(task).forEach(model -> context.draft.delete(keyOf(task, model)));
  }

  static boolean allPaused(CommandContext context, Wait wait) {
    return wait.getModels().stream()
        .allMatch(model -> context.draft.get(Tables.OUTAGES.key(model)) != null);
  }

  /** Tasks take turns, so that one whose own request fails cannot keep the others waiting. */
  static boolean wakeProbe(CommandContext context, Outage outage) {
    List<Pointer> first = context.draft.values(Tables.MODEL_QUEUE.key(outage.getModel()), PAGE);
    if (!first.isEmpty()) {
      TaskState task = context.task(first.get(outage.getFailures() % first.size()).getId());
      Waits.wake(context, task, "it is to probe model " + outage.getName());
    }
    return !first.isEmpty();
  }

  static void recover(CommandContext context, String model) {
    context.draft.put(Tables.RECOVERED.key(model), Records.pointer(model));
    topUp(context);
  }

  /** Keeps enough tasks in the queue to fill every slot. */
  static void topUp(CommandContext context) {
    release(context, context.limits().getSlots() - context.totals.getQueued());
  }

  /** A queue that is full of other tasks, or of blocked ones, must not keep these out for ever. */
  static void tick(CommandContext context) {
    release(context, Math.max(1, context.limits().getSlots() - context.totals.getRunning()));
  }

  private static void release(CommandContext context, long most) {
    for (Pointer recovered : context.draft.values(Tables.RECOVERED.all())) {
      String model = recovered.getId();
      for (int released = 0; released < Math.min(most, PAGE); released++) {
        Row<Pointer> first = context.draft.first(Tables.MODEL_QUEUE.key(model));
        if (first == null || context.draft.get(Tables.OUTAGES.key(model)) != null) {
          context.draft.delete(Tables.RECOVERED.key(model));
          break;
        }
        Waits.wakeIfDue(context, context.task(first.value().getId()));
      }
    }
  }

  /** Of a task whose models are all paused. */
  static String explain(CommandContext context, TaskState task) {
    return modelsOf(task).stream()
        .map(model -> describe(context.draft.require(Tables.OUTAGES.key(model))))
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
