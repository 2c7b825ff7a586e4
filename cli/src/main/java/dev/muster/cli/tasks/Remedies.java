package dev.muster.cli.tasks;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.SafeText;
import java.util.ArrayList;
import java.util.List;

/** What a task needs from a person, with the commands that give it. */
public final class Remedies {
  private static final int ARGUMENTS_LIMIT = 400;

  private Remedies() {}

  /** What an approver should know that the agent did not, when it chose the call. */
  public static List<String> unread(JsonNode approval) {
    return approval
        .path("unread_messages")
        .valueStream()
        .map(message -> "It has an unread message: " + SafeText.line(message.asText()))
        .toList();
  }

  /** Lines for a task as {@code GET tasks/{id}} describes it; none if it needs nobody. */
  public static List<String> of(JsonNode detail, Stack stack) {
    String task = detail.at("/task/task_id").asText();
    List<String> lines = new ArrayList<>();
    for (JsonNode call : detail.path("calls")) {
      String what =
          call.at("/ask/tool").asText()
              + " "
              + SafeText.line(call.at("/ask/arguments").toString(), ARGUMENTS_LIMIT);
      switch (call.path("state").asText()) {
        case "AWAITING_APPROVAL" -> {
          String id = call.at("/approval/id").asText();
          lines.add("It wants to call " + what);
          lines.addAll(unread(call.path("approval")));
          lines.add("  " + stack.commandLine("approve", id));
          lines.add("  " + stack.commandLine("deny", id));
        }
        case "OUTCOME_UNKNOWN" -> {
          String key = call.at("/ask/call_key").asText();
          lines.add("Find out whether this call took effect: " + what);
          lines.add(
              "  " + stack.commandLine("reconcile", task, "--call", key, "--happened", "RESULT"));
          lines.add("  " + stack.commandLine("reconcile", task, "--call", key, "--not-happened"));
        }
        default -> {}
      }
    }
    if (detail.at("/why/blocker").asText().equals("INPUT")) {
      lines.add(
          "It asks: " + SafeText.line(detail.at("/task/waits_for/question").asText("for input")));
      lines.add("  " + stack.commandLine("send", task, "TEXT"));
    }
    return lines;
  }
}
