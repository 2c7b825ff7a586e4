package dev.muster.scheduler.query;

import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.scheduler.admission.Queries;
import dev.muster.scheduler.admission.Queries.Page;
import dev.muster.schemas.admission.RunState;
import dev.muster.schemas.common.Spelling;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;

/** The installation, its runs and its approvals. Every route takes {@code offset}. */
@Controller("/api/v1")
@Requires(property = "muster.roles.scheduler", value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class OverviewRoutes {
  private final SchedulerReads reads;

  OverviewRoutes(SchedulerReads reads) {
    this.reads = reads;
  }

  static RunState runNamed(Queries queries, String id) {
    return queries
        .run(id)
        .orElseThrow(() -> ApiException.notFound("there is no run " + Spelling.quote(id)));
  }

  @Get("/overview")
  HttpResponse<byte[]> overview(HttpRequest<?> request) {
    return Replies.json(read(request, Queries::overview));
  }

  @Get("/limits")
  HttpResponse<byte[]> limits(HttpRequest<?> request) {
    return Replies.json(read(request, Queries::overview).getLimits());
  }

  /** The newest first. With {@code live}, a page may be empty and still have a next one. */
  @Get("/runs")
  HttpResponse<byte[]> runs(HttpRequest<?> request) {
    Query asked = Query.of(request, "live", "after", "limit", "offset");
    Page<RunState> page =
        reads.read(
            asked.number("offset"), queries -> queries.runs(asked.text("after"), asked.limit()));
    boolean live = asked.flag("live");
    List<RunState> runs = page.items().stream().filter(run -> !live || run.getLive() > 0).toList();
    return Replies.page("runs", runs, page.next());
  }

  @Get("/runs/{id}")
  HttpResponse<byte[]> run(String id, HttpRequest<?> request) {
    RunState run = read(request, queries -> runNamed(queries, id));
    return Replies.json(run);
  }

  @Get("/runs/{id}/timeline")
  HttpResponse<byte[]> timeline(String id, HttpRequest<?> request) {
    return page(
        "tasks",
        request,
        (queries, asked) ->
            queries.timeline(runNamed(queries, id).getRunId(), asked.text("after"), asked.limit()));
  }

  @Get("/questions")
  HttpResponse<byte[]> questions(HttpRequest<?> request) {
    return page(
        "tasks",
        request,
        (queries, asked) -> queries.questions(asked.text("after"), asked.limit()));
  }

  @Get("/unknown-outcomes")
  HttpResponse<byte[]> unknownOutcomes(HttpRequest<?> request) {
    return page(
        "calls",
        request,
        (queries, asked) -> queries.unknownOutcomes(asked.text("after"), asked.limit()));
  }

  /** Those that are pending, the first to expire first. */
  @Get("/approvals")
  HttpResponse<byte[]> approvals(HttpRequest<?> request) {
    return page(
        "approvals",
        request,
        (queries, asked) -> queries.pendingApprovals(asked.text("after"), asked.limit()));
  }

  @Get("/approvals/{id}")
  HttpResponse<byte[]> approval(String id, HttpRequest<?> request) {
    return read(request, queries -> queries.approval(id))
        .map(Replies::json)
        .orElseThrow(() -> ApiException.notFound("there is no approval " + Spelling.quote(id)));
  }

  private <T extends SpecificRecord> HttpResponse<byte[]> page(
      String name, HttpRequest<?> request, BiFunction<Queries, Query, Page<T>> query) {
    Query asked = Query.of(request, "after", "limit", "offset");
    Page<T> page = reads.read(asked.number("offset"), queries -> query.apply(queries, asked));
    return Replies.page(name, page.items(), page.next());
  }

  private <T> T read(HttpRequest<?> request, Function<Queries, T> query) {
    return reads.read(Query.of(request, "offset").number("offset"), query);
  }
}
