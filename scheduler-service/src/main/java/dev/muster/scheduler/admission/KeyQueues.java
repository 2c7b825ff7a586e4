package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.KeyPlace;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.TaskRequest;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes the tasks of one key, or of one conversation, run one at a time. Each stands in its queue
 * from its admission or resume to its report, and only the first goes on to the gate.
 *
 * <p>A task whose ancestor has the same key stands in a queue of that ancestor's own, so it waits
 * for its like among the descendants, and never for its lead.
 */
final class KeyQueues {
  private static final int MOST_NAMED = 3;

  private KeyQueues() {}

  static void join(CommandContext context, TaskState task, TaskRequest request) {
    if (request.getKey() == null && request.getConversation() == null) {
      return;
    }
    List<String> queues = new ArrayList<>();
    if (request.getKey() != null) {
      queues.add(queueOf(context, task, "key", TaskRequest::getKey));
    }
    if (request.getConversation() != null) {
      queues.add(queueOf(context, task, "conversation", Turns::conversationOf));
    }
    var place = new KeyPlace(context.nextTicket(), queues);
    task.setKeyPlace(place);
    queues.forEach(
        queue -> context.draft.put(keyOf(queue, place), Records.pointer(task.getTaskId())));
  }

  /** Takes an ended task out of its queues, and lets those go on that waited only for it. */
  static void leave(CommandContext context, TaskState task, KeyPlace place) {
    task.setKeyPlace(null);
    Set<String> nowFirst = new LinkedHashSet<>();
    for (String queue : place.getQueues()) {
      context.draft.delete(keyOf(queue, place));
      Row<Pointer> first = context.draft.first(Tables.KEY_QUEUES.key(queue));
      if (first != null && first.key().lastNumber() > place.getTicket()) {
        nowFirst.add(first.value().getId());
      }
    }
    for (String id : nowFirst) {
      TaskState next = context.task(id);
      if (!isWaiting(context, next)) {
        Gate.pass(context, next);
      }
    }
  }

  static boolean isWaiting(CommandContext context, TaskState task) {
    return task.getKeyPlace() != null && !idsAhead(context, task, 1).isEmpty();
  }

  /** The first few tasks of each queue in which this one is not first. */
  static List<TaskState> ahead(CommandContext context, TaskState task, int most) {
    return idsAhead(context, task, most).stream().map(context::task).toList();
  }

  static String explain(CommandContext context, TaskState task) {
    TaskRequest request = context.requestOf(task).getRequest();
    List<String> shared = new ArrayList<>();
    if (request.getKey() != null) {
      shared.add("key " + Spelling.quote(request.getKey()));
    }
    if (request.getConversation() != null) {
      shared.add("conversation " + Spelling.quote(request.getConversation()));
    }
    List<String> ahead = idsAhead(context, task, MOST_NAMED + 1);
    return "the tasks of %s run one at a time, and it waits for %s%s to end"
        .formatted(
            String.join(" and of ", shared),
            String.join(", ", ahead.subList(0, Math.min(MOST_NAMED, ahead.size()))),
            ahead.size() > MOST_NAMED ? " and others" : "");
  }

  private static List<String> idsAhead(CommandContext context, TaskState task, int most) {
    KeyPlace place = requireNonNull(task.getKeyPlace());
    Set<String> ids = new LinkedHashSet<>();
    for (String queue : place.getQueues()) {
      context
          .draft
          .scan(Tables.KEY_QUEUES.key(queue), keyOf(queue, place), most)
          .forEach(row -> ids.add(row.value().getId()));
    }
    return List.copyOf(ids);
  }

  private static String queueOf(
      CommandContext context,
      TaskState task,
      String kind,
      Function<TaskRequest, @Nullable String> nameIn) {
    String name = requireNonNull(nameIn.apply(context.requestOf(task).getRequest()));
    TaskState lead = context.parentOf(task);
    while (lead != null && !name.equals(nameIn.apply(context.requestOf(lead).getRequest()))) {
      lead = context.parentOf(lead);
    }
    return Hashes.sha256(String.join("\n", kind, lead == null ? "" : lead.getTaskId(), name));
  }

  private static RowKey<Pointer> keyOf(String queue, KeyPlace place) {
    return Tables.KEY_QUEUES.key(queue).and(place.getTicket());
  }
}
