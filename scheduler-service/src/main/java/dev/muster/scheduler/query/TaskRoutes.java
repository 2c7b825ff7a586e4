package dev.muster.scheduler.query;

import static java.util.Objects.requireNonNullElse;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.scheduler.admission.Queries;
import dev.muster.scheduler.admission.Queries.Page;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.TaskDetail;
import dev.muster.schemas.admission.TaskRow;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.Report;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Tasks. Every route takes {@code offset}: an admission offset that its answer must include. */
@Controller("/api/v1/tasks")
@Requires(property = "muster.roles.scheduler", value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class TaskRoutes {
  private final SchedulerReads reads;

  TaskRoutes(SchedulerReads reads) {
    this.reads = reads;
  }

  /** A run's tasks, or without a run those that have not ended. */
  @Get
  HttpResponse<byte[]> list(HttpRequest<?> request) {
    Query asked = Query.of(request, "run", "live", "running", "after", "limit", "offset");
    Page<TaskRow> page = reads.read(asked.number("offset"), queries -> list(queries, asked));
    boolean live = asked.flag("live");
    List<TaskRow> rows =
        page.items().stream()
            .filter(row -> !live || row.getTask().getPhase() != Phase.ENDED)
            .toList();
    return Replies.page("tasks", rows, page.next());
  }

  @Get("/{id}")
  HttpResponse<byte[]> task(String id, HttpRequest<?> request) {
    TaskDetail task = ofTask(id, Query.of(request, "offset"), queries -> queries.task(id));
    return Replies.json(task);
  }

  @Get("/{id}/reports/{generation}")
  HttpResponse<byte[]> report(String id, int generation, HttpRequest<?> request) {
    Long offset = Query.of(request, "offset").number("offset");
    Optional<Report> report = reads.read(offset, queries -> queries.report(id, generation));
    String missing = "task " + Spelling.quote(id) + " has no report of generation " + generation;
    return Replies.json(report.orElseThrow(() -> ApiException.notFound(missing)));
  }

  @Get("/{id}/children")
  HttpResponse<byte[]> children(String id, HttpRequest<?> request) {
    Query asked = paged(request);
    Page<TaskRow> page =
        ofTask(id, asked, queries -> queries.children(id, asked.text("after"), asked.limit()));
    return Replies.page("tasks", page.items(), page.next());
  }

  @Get("/{id}/results")
  HttpResponse<byte[]> results(String id, HttpRequest<?> request) {
    Query asked = paged(request);
    List<ChildResult> results =
        ofTask(id, asked, queries -> queries.results(id, after(asked), asked.limit()));
    return Replies.page("results", results, asked.limit(), ChildResult::getNumber);
  }

  @Get("/{id}/messages")
  HttpResponse<byte[]> messages(String id, HttpRequest<?> request) {
    Query asked = paged(request);
    List<Message> messages =
        ofTask(id, asked, queries -> queries.messages(id, after(asked), asked.limit()));
    return Replies.page("messages", messages, asked.limit(), Message::getNumber);
  }

  private static Page<TaskRow> list(Queries queries, Query asked) {
    String run = asked.text("run");
    if (asked.flag("running")) {
      List<TaskRow> rows =
          queries.running().stream()
              .filter(row -> run == null || row.getTask().getRunId().equals(run))
              .toList();
      return new Page<>(rows, null);
    }
    if (run == null) {
      return queries.unfinished(asked.text("after"), asked.limit());
    }
    OverviewRoutes.runNamed(queries, run);
    return queries.tasksOfRun(run, asked.text("after"), asked.limit());
  }

  private static Query paged(HttpRequest<?> request) {
    return Query.of(request, "after", "limit", "offset");
  }

  private static long after(Query asked) {
    return requireNonNullElse(asked.number("after"), 0L);
  }

  private <T> T ofTask(String id, Query asked, Function<Queries, Optional<T>> query) {
    return reads
        .read(asked.number("offset"), query)
        .orElseThrow(() -> ApiException.notFound("there is no task " + Spelling.quote(id)));
  }
}
