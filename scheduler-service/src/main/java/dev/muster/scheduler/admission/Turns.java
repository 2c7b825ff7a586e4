package dev.muster.scheduler.admission;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Row;
import dev.muster.scheduler.admission.state.RowKey;
import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.KeyPlace;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Pointer;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Lists the ended tasks of each conversation. A turn's text is its task's own request and report,
 * so it is stored once, and goes when the task is forgotten.
 */
final class Turns {
  private static final int MOST_MESSAGES = 20;

  private Turns() {}

  /** Two users who choose the same name have two conversations. */
  static @Nullable String conversationOf(TaskRequest request) {
    String name = request.getConversation();
    return name == null
        ? null
        : Hashes.sha256(requireNonNullElse(request.getUser(), "") + "\n" + name);
  }

  /** Lists a task that has just ended. One that was resumed moves to where it stood last. */
  static void add(CommandContext context, TaskState task, KeyPlace place) {
    if (context.requestOf(task).getRequest().getConversation() != null) {
      forget(context, task);
      task.setTurn(place.getTicket());
      context.draft.put(
          listOf(context, task).and(-place.getTicket()),
          new Pointer(task.getTaskId(), Integer.toString(task.getGeneration())));
    }
  }

  static void forget(CommandContext context, TaskState task) {
    Long turn = task.getTurn();
    if (turn != null) {
      context.draft.delete(listOf(context, task).and(-turn));
    }
  }

  /** The turns before a task's own, the latest first. */
  static List<Turn> before(CommandContext context, TaskState task, long belowNumber, int limit) {
    if (context.requestOf(task).getRequest().getConversation() == null) {
      return List.of();
    }
    KeyPlace place = task.getKeyPlace();
    long own = place != null ? place.getTicket() : requireNonNull(task.getTurn());
    RowKey<Pointer> list = listOf(context, task);
    return context
        .draft
        .scan(list.and(1 - Math.min(own, belowNumber)), list.end(), limit + 1)
        .stream()
        .filter(row -> !row.value().getId().equals(task.getTaskId()))
        .limit(limit)
        .map(row -> turnAt(context, row))
        .toList();
  }

  private static Turn turnAt(CommandContext context, Row<Pointer> row) {
    String id = row.value().getId();
    TaskRequest request = context.requestOf(context.task(id)).getRequest();
    Report report =
        context.draft.require(Tables.REPORTS.key(id).and(Long.parseLong(row.value().getDetail())));
    return Turn.newBuilder()
        .setNumber(-row.key().lastNumber())
        .setTaskId(id)
        .setAgent(request.getAgent())
        .setGoal(request.getGoal())
        .setInput(request.getInput())
        .setMessages(
            context.draft.values(Tables.MESSAGES.key(id), MOST_MESSAGES).stream()
                .map(Message::getText)
                .toList())
        .setStatus(report.getStatus())
        .setReason(report.getReason())
        .setSummary(report.getSummary())
        .setOutput(report.getOutput())
        .build();
  }

  private static RowKey<Pointer> listOf(CommandContext context, TaskState task) {
    return Tables.CONVERSATIONS.key(
        requireNonNull(conversationOf(context.requestOf(task).getRequest())));
  }
}
