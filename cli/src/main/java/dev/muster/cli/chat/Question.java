package dev.muster.cli.chat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.Outline;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.tasks.Remedies;
import dev.muster.schemas.routes.Route;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiConsumer;
import java.util.stream.Stream;

/**
 * Something that a task waits for a person to answer.
 *
 * @param id the same each time that it is read
 * @param reply sends a line as the answer
 */
record Question(String id, List<String> lines, String prompt, BiConsumer<Api, String> reply) {

  /** Those of one task, from its detail. */
  static Stream<Question> of(JsonNode detail) {
    JsonNode task = detail.path("task");
    Stream<Question> approvals =
        detail
            .path("calls")
            .valueStream()
            .map(call -> call.path("approval"))
            .filter(approval -> approval.path("state").asText().equals("PENDING"))
            .map(approval -> toApprove(task, approval));
    return task.path("waits_for").hasNonNull("question")
        ? Stream.concat(approvals, Stream.of(toAnswer(task)))
        : approvals;
  }

  private static Question toApprove(JsonNode task, JsonNode approval) {
    String id = approval.path("id").asText();
    List<String> lines = new ArrayList<>();
    lines.add(agentOf(task) + " wants to call " + SafeText.line(approval.path("tool").asText()));
    // Never cut short: an approval binds all of the arguments.
    Outline.of(approval.path("arguments")).forEach(line -> lines.add("    " + line));
    lines.addAll(Remedies.unread(approval));
    return new Question(
        id,
        lines,
        "Allow it? [y/N, or say why not] ",
        (api, line) -> {
          String word = line.strip().toLowerCase(Locale.ROOT);
          boolean yes = List.of("y", "yes").contains(word);
          String note = yes || List.of("", "n", "no").contains(word) ? null : line;
          api.send(yes ? Route.APPROVE : Route.DENY, Api.body().put("note", note), id);
        });
  }

  private static Question toAnswer(JsonNode task) {
    String id = task.path("task_id").asText();
    return new Question(
        id + "\n" + task.path("attempt").asText(),
        List.of(agentOf(task) + " asks: " + task.at("/waits_for/question").asText()),
        "> ",
        (api, line) -> api.send(Route.SEND, Api.body().put("text", line), id));
  }

  private static String agentOf(JsonNode task) {
    return task.path("agent").asText();
  }
}
