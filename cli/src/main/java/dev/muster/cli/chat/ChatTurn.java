package dev.muster.cli.chat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.debug.TaskFollower;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.cli.tasks.ReportView;
import dev.muster.schemas.common.Urls;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.jspecify.annotations.Nullable;

/** Shows one turn until its report, and asks in place what it or its descendants wait for. */
final class ChatTurn {
  /** Waits that may last, and that nothing else on the screen would explain. */
  private static final Set<String> EXPLAINED =
      Set.of("KEY", "LANE", "MODEL", "NO_WORKER", "UNKNOWN_OUTCOME", "WORKSPACE");

  private final Stack stack;
  private final Api api;
  private final Output output;
  private final Keyboard keyboard;
  private final String task;
  private final Set<String> answered = new HashSet<>();
  private final AtomicBoolean stopped = new AtomicBoolean();
  private @Nullable Question asked;
  private String explained = "";

  ChatTurn(Stack stack, Output output, Keyboard keyboard, String task) {
    this.stack = stack;
    this.api = stack.api();
    this.output = output;
    this.keyboard = keyboard;
    this.task = task;
  }

  Report watch() throws InterruptedException {
    try (var follower = new TaskFollower(stack, output, task, false)) {
      while (true) {
        JsonNode detail = follower.follow().orElseGet(Api::body);
        if (detail.hasNonNull("report")) {
          return show(follower, detail);
        }
        if (output.isClosed()) {
          stop();
        }
        explain(follower, detail.path("why"));
        ask(follower, detail);
      }
    }
  }

  /** Returns false if it was told to stop before. Any thread may call it. */
  boolean stop() {
    if (stopped.getAndSet(true)) {
      return false;
    }
    api.send(Route.STOP_TASK, Api.body(), task);
    return true;
  }

  private Report show(TaskFollower follower, JsonNode detail) throws InterruptedException {
    follower.catchUp(detail);
    follower.endLine();
    Report report = PlainJson.fromReply(detail.path("report"), Report.class);
    if (report.getStatus() == Status.SUCCEEDED && follower.hasShownAnswer() && !output.isJson()) {
      output.line("");
    } else {
      new ReportView(output).print(report);
    }
    return report;
  }

  private void explain(TaskFollower follower, JsonNode why) {
    String blocker = why.path("blocker").asText();
    if (EXPLAINED.contains(blocker) && !blocker.equals(explained)) {
      explained = blocker;
      follower.endLine();
      output.note("(" + why.path("message").asText() + ")");
    }
  }

  private void ask(TaskFollower follower, JsonNode detail) throws InterruptedException {
    Question open =
        questions(detail).filter(each -> !answered.contains(each.id())).findFirst().orElse(null);
    if (asked != null && (open == null || !open.id().equals(asked.id()))) {
      output.note("\n(That needs no answer now.)");
      asked = null;
    }
    if (open == null) {
      return;
    }
    if (asked == null) {
      follower.catchUp(detail);
      follower.endLine();
      keyboard.beginQuestion();
      open.lines().forEach(output::note);
      output.prompt(open.prompt());
      asked = open;
    }
    Optional<String> line = keyboard.answer();
    if (line.isPresent()) {
      reply(open, line.get());
    } else if (keyboard.hasEnded()) {
      // Left open, the turn would hold up the conversation until its deadline.
      output.note("\nThe input has ended, so the turn is stopped.");
      asked = null;
      stop();
    }
  }

  /** If the answer is refused, the question is asked again for as long as it is open. */
  private void reply(Question question, String line) {
    asked = null;
    try {
      question.reply().accept(api, line);
      answered.add(question.id());
    } catch (CliException refused) {
      output.note(String.valueOf(refused.getMessage()));
    }
  }

  private Stream<Question> questions(JsonNode detail) {
    if (stopped.get() || !detail.at("/task/phase").asText().equals("WAITING")) {
      return Stream.empty();
    }
    if (detail.at("/task/brood/live").asInt() == 0) {
      return Question.of(detail);
    }
    String live = Urls.with(Route.TASKS.path(), "run", task, "live", true);
    return StreamSupport.stream(api.pages(live, "tasks").spliterator(), false)
        .filter(row -> Set.of("APPROVAL", "INPUT").contains(row.at("/why/blocker").asText()))
        .map(row -> api.get(Route.TASK.path(row.at("/task/task_id").asText())))
        .flatMap(Question::of);
  }
}
