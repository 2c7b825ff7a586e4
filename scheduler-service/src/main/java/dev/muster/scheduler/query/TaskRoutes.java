package dev.muster.scheduler.query;

import static java.util.Objects.requireNonNullElse;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.scheduler.admission.Queries;
import dev.muster.scheduler.admission.Queries.Page;
import dev.muster.schemas.admission.ChildResult;
import dev.muster.schemas.admission.Message;
import dev.muster.schemas.admission.Phase;
import dev.muster.schemas.admission.TaskDetail;
import dev.muster.schemas.admission.TaskRow;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Turn;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/** Tasks. Every route takes {@code offset}: an admission offset that its answer must include. */
@Controller
@Requires(property = "muster.roles.scheduler", value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class TaskRoutes {
  private final SchedulerReads reads;

  TaskRoutes(SchedulerReads reads) {
    this.reads = reads;
  }

  /** A run's tasks, or without a run those that have not ended. */
  @Serves(Route.TASKS)
  HttpResponse<byte[]> list(Query asked) {
    Page<TaskRow> page = reads.read(asked.number("offset"), queries -> list(queries, asked));
    boolean live = asked.flag("live");
    List<TaskRow> rows =
        page.items().stream()
            .filter(row -> !live || row.getTask().getPhase() != Phase.ENDED)
            .toList();
    return Replies.page("tasks", rows, page.next());
  }

  @Serves(Route.TASK)
  HttpResponse<byte[]> task(String id, Query asked) {
    TaskDetail task = ofTask(id, asked, queries -> queries.task(id));
    return Replies.json(task);
  }

  @Serves(Route.REPORT)
  HttpResponse<byte[]> report(String id, int generation, Query asked) {
    Long offset = asked.number("offset");
    Optional<Report> report = reads.read(offset, queries -> queries.report(id, generation));
    String missing = "task " + Spelling.quote(id) + " has no report of generation " + generation;
    return Replies.json(report.orElseThrow(() -> ApiException.notFound(missing)));
  }

  @Serves(Route.CHILDREN)
  HttpResponse<byte[]> children(String id, Query asked) {
    Page<TaskRow> page =
        ofTask(id, asked, queries -> queries.children(id, asked.text("after"), asked.limit()));
    return Replies.page("tasks", page.items(), page.next());
  }

  @Serves(Route.RESULTS)
  HttpResponse<byte[]> results(String id, Query asked) {
    Page<ChildResult> page =
        ofTask(id, asked, queries -> queries.results(id, after(asked), asked.limit()));
    return Replies.page("results", page.items(), page.next());
  }

  @Serves(Route.MESSAGES)
  HttpResponse<byte[]> messages(String id, Query asked) {
    List<Message> messages =
        ofTask(id, asked, queries -> queries.messages(id, after(asked), asked.limit()));
    return Replies.page("messages", messages, asked.limit(), Message::getNumber);
  }

  @Serves(Route.TURNS)
  HttpResponse<byte[]> turns(String id, Query asked) {
    long below = requireNonNullElse(asked.number("after"), Long.MAX_VALUE);
    List<Turn> turns = ofTask(id, asked, queries -> queries.turns(id, below, asked.limit()));
    return Replies.page("turns", turns, asked.limit(), Turn::getNumber);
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

  private static long after(Query asked) {
    return requireNonNullElse(asked.number("after"), 0L);
  }

  private <T> T ofTask(String id, Query asked, Function<Queries, Optional<T>> query) {
    return reads
        .read(asked.number("offset"), query)
        .orElseThrow(() -> ApiException.notFound("there is no task " + Spelling.quote(id)));
  }
}
