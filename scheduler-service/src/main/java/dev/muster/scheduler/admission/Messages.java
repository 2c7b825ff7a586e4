package dev.muster.scheduler.admission;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.muster.scheduler.admission.state.Tables;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.TaskState;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What is sent to a task. A message is read, or else the task's report names it. */
final class Messages {
  private static final int LARGEST_BYTES = 16 * 1024;
  private static final int MOST = 1_000;
  private static final int MOST_LISTED = 20;
  private static final int LONGEST_IN_REPORT = 300;

  private Messages() {}

  static String send(
      CommandContext context, TaskState task, String text, @Nullable String principal) {
    AdmissionRefusal.checkSize("the message", text.getBytes(UTF_8).length, LARGEST_BYTES);
    if (task.getMessages() >= MOST) {
      throw new AdmissionRefusal(
          RefusalCode.TOO_LARGE, "a task takes at most " + MOST + " messages");
    }
    task.setMessages(task.getMessages() + 1);
    context.save(task);
    context.draft.put(
        Tables.MESSAGES.key(task.getTaskId()).and(task.getMessages()),
        new Message(task.getMessages(), text, principal));
    if (task.getPhase() == Phase.RUNNING) {
      Waits.nudge(context, task);
    }
    Waits.wakeIfDue(context, task);
    return Records.isOver(task)
        ? "task " + task.getTaskId() + " has ended; it gets the message if it is resumed"
        : "task " + task.getTaskId() + " gets the message at its next step";
  }

  /**
   * An attempt that ends while it replays knows of fewer than were read, so the count only rises.
   */
  static void noteRead(CommandContext context, TaskState task, @Nullable Long read) {
    if (read != null) {
      task.setMessagesRead(Math.max(read, readBy(task)));
      context.save(task);
    }
  }

  /** Work that ignored a message may not be what its sender wants, so it is no full success. */
  static void nameUnread(CommandContext context, TaskState task, Report report) {
    if (task.getMessagesRead() == null || readBy(task) >= task.getMessages()) {
      return;
    }
    List<Gap> gaps = new ArrayList<>(report.getGaps());
    for (String text : unread(context, task)) {
      gaps.add(new Gap("an unread message", Records.start(text, LONGEST_IN_REPORT)));
    }
    report.setGaps(gaps);
    if (report.getStatus() == Status.SUCCEEDED) {
      report.setStatus(Status.PARTIAL);
    }
  }

  /** The latest of a task's unread messages, after a line that counts any others. */
  static List<String> unread(CommandContext context, TaskState task) {
    long unlisted = Math.max(0, task.getMessages() - readBy(task) - MOST_LISTED);
    List<String> texts = new ArrayList<>();
    if (unlisted > 0) {
      texts.add("(earlier messages that are unread too: " + unlisted + ")");
    }
    for (long number = readBy(task) + unlisted + 1; number <= task.getMessages(); number++) {
      texts.add(context.draft.require(Tables.MESSAGES.key(task.getTaskId()).and(number)).getText());
    }
    return texts;
  }

  private static long readBy(TaskState task) {
    return requireNonNullElse(task.getMessagesRead(), 0L);
  }
}
