package dev.muster.cli.tasks;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.ledger.LedgerTable;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.client.Internal;
import dev.muster.client.MusterClient;
import dev.muster.client.RejectedException;
import dev.muster.client.Ticket;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.stream.Collectors;

/** Publishes the tasks of a file, and shows what comes of them. */
public final class Submission {
  private static final long ACCEPT_MILLIS = 15_000;

  private final Stack stack;
  private final TaskFile file;
  private final Output output;
  private final BlockingQueue<Answer> answers = new LinkedBlockingQueue<>();
  private final Map<String, Integer> outcomes = new TreeMap<>();
  private int exitCode = Exit.OK;

  public Submission(Stack stack, TaskFile file, Output output) {
    this.stack = stack;
    this.file = file;
    this.output = output;
  }

  /** Shows progress, prints each report as it comes, and returns the exit code. */
  public int awaitReports() throws IOException, InterruptedException {
    List<TaskRequest> requests = file.requests();
    var progress =
        new Progress(
            output,
            stack,
            requests.stream().map(TaskRequest::getTaskId).collect(Collectors.toSet()));
    try (MusterClient client = connect()) {
      Internal.followDecisions(client, progress::add);
      for (TaskRequest request : requests) {
        Ticket ticket = client.submit(request);
        queueWhenDone(ticket.report(), new Answer(request, ticket));
      }
      for (int left = requests.size(); left > 0; progress.show()) {
        Answer answer = answers.poll(Progress.REDRAW_MILLIS, MILLISECONDS);
        if (answer != null) {
          progress.end(answer.request.getTaskId(), printReport(answer));
          left--;
        }
      }
    } finally {
      output.status("");
    }
    if (requests.size() > 1) {
      output.line(summary() + " in " + Words.span(progress.elapsed()) + ".");
    }
    return exitCode;
  }

  /** Returns the exit code once the scheduler has taken or rejected each task, or is silent. */
  public int awaitAcceptance() throws IOException, InterruptedException {
    Map<String, Answer> unanswered = new LinkedHashMap<>();
    try (MusterClient client = connect()) {
      for (TaskRequest request : file.requests()) {
        var answer = new Answer(request, client.submit(request));
        unanswered.put(request.getTaskId(), answer);
        queueWhenDone(answer.ticket.accepted(), answer);
      }
      while (!unanswered.isEmpty()) {
        Answer answer = answers.poll(ACCEPT_MILLIS, MILLISECONDS);
        if (answer == null) {
          output.note("No scheduler has answered. What Kafka holds will run when one does.");
          break;
        }
        unanswered.remove(answer.request.getTaskId());
        printAcceptance(answer);
      }
      for (Answer answer : unanswered.values()) {
        answer.ticket.published().join();
        printState(answer.request, "published");
      }
    }
    return exitCode;
  }

  private MusterClient connect() throws IOException {
    for (Path upload : file.uploads()) {
      stack.artifacts().put(upload);
    }
    return Internal.connect(stack.connection());
  }

  private void queueWhenDone(CompletableFuture<?> awaited, Answer answer) {
    var unused = awaited.whenComplete((value, failure) -> answers.add(answer));
  }

  private Status printReport(Answer answer) {
    try {
      Report report = answer.ticket.report().join();
      if (!answer.ticket.accepted().join()) {
        output.note(report.getTaskId() + " was submitted before, so this is that task's report.");
      }
      new ReportView(output).print(report);
      if (report.getAgent().equals(RequestCheck.BATCH_AGENT) && !output.isJson()) {
        LedgerTable.preview(stack.api(), report, output);
      }
      count(Words.plain(report.getStatus()), ReportView.exitCode(report));
      return report.getStatus();
    } catch (CompletionException e) {
      printRejection(answer.request, e);
      return Status.FAILED;
    }
  }

  private void printAcceptance(Answer answer) {
    try {
      printState(answer.request, answer.ticket.accepted().join() ? "accepted" : "repeated");
    } catch (CompletionException e) {
      printRejection(answer.request, e);
    }
  }

  private void printState(TaskRequest request, String state) {
    String id = request.getTaskId();
    output.line(state + "  " + id);
    output.json(
        Api.body()
            .put("task_id", id)
            .put("run_id", Objects.requireNonNullElse(request.getRunId(), id))
            .put("state", state));
  }

  private void printRejection(TaskRequest request, CompletionException failure) {
    if (!(failure.getCause() instanceof RejectedException rejected)) {
      throw failure;
    }
    output.line(Tone.BAD, "REJECTED", "  " + request.getTaskId() + ": " + rejected.getMessage());
    output.json(
        Api.body()
            .put("task_id", request.getTaskId())
            .put("state", "rejected")
            .put("code", rejected.rejection().getCode().name())
            .put("message", rejected.getMessage()));
    count("rejected", Exit.BAD_INPUT);
  }

  private void count(String outcome, int code) {
    outcomes.merge(outcome, 1, Integer::sum);
    exitCode = Exit.worse(exitCode, code);
  }

  private String summary() {
    return outcomes.entrySet().stream()
        .map(outcome -> outcome.getValue() + " " + outcome.getKey())
        .toList()
        .reversed()
        .stream()
        .collect(Collectors.joining(", "));
  }

  private record Answer(TaskRequest request, Ticket ticket) {}
}
