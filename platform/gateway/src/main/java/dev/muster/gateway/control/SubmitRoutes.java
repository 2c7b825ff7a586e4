package dev.muster.gateway.control;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.client.RejectedException;
import dev.muster.client.Ticket;
import dev.muster.gateway.GatewayRole;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Query;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.RefusalCode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;

/** Publishes requests for callers that have no Kafka client. */
@GatewayRole
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class SubmitRoutes {
  private static final Duration LONGEST_WAIT = Duration.ofMinutes(2);

  private final SchedulerLink scheduler;

  SubmitRoutes(SchedulerLink scheduler) {
    this.scheduler = scheduler;
  }

  @Serves(Route.SUBMIT)
  HttpResponse<byte[]> submit(HttpRequest<?> http, @Body String body) throws InterruptedException {
    String wait = Query.of(http).text("wait");
    Duration patience = wait == null ? Duration.ZERO : Durations.parse(wait);
    if (patience.compareTo(LONGEST_WAIT) > 0) {
      throw ApiException.badRequest("wait must be at most 2m; send the request again for more.");
    }
    TaskRequest request = requestIn(Writes.body(body));
    Ticket ticket = scheduler.submit(request, http.getHeaders().get("traceparent"));
    try {
      Optional<Boolean> isNew = await(ticket.accepted(), SchedulerLink.PATIENCE);
      if (isNew.isEmpty() && !ticket.published().isDone()) {
        throw ApiException.unavailable("Kafka has not confirmed the request; send it again.");
      }
      Optional<Report> report = await(ticket.report(), patience);
      ObjectNode reply =
          PlainJson.mapper()
              .createObjectNode()
              .put("task_id", request.getTaskId())
              .put("run_id", Objects.requireNonNullElse(request.getRunId(), request.getTaskId()))
              .put("state", isNew.map(yes -> yes ? "accepted" : "repeated").orElse("published"))
              .set("report", report.map(PlainJson::toTree).orElse(null));
      return Replies.json(reply).status(report.isPresent() ? HttpStatus.OK : HttpStatus.ACCEPTED);
    } finally {
      ticket.report().cancel(false);
    }
  }

  private static TaskRequest requestIn(ObjectNode fields) {
    if (!fields.hasNonNull("task_id")) {
      fields.put("task_id", UUID.randomUUID().toString());
    }
    if (fields.path("agent").asText().equals(RequestCheck.BATCH_AGENT)) {
      fields.putIfAbsent("goal", fields.textNode(""));
    }
    TaskRequest request = PlainJson.fromTree(fields, TaskRequest.class);
    if (RequestCheck.isTooLarge(request)) {
      throw Writes.refusal(
          RefusalCode.TOO_LARGE,
          "A request may take " + Limits.REQUEST_BYTES + " bytes; pass more as an artifact.");
    }
    return request;
  }

  private static <T> Optional<T> await(CompletableFuture<T> answer, Duration patience)
      throws InterruptedException {
    try {
      return Optional.of(answer.get(patience.toMillis(), TimeUnit.MILLISECONDS));
    } catch (TimeoutException e) {
      return Optional.empty();
    } catch (ExecutionException e) {
      throw e.getCause() instanceof RejectedException rejected
          ? Writes.refusal(rejected.rejection().getCode(), rejected.rejection().getMessage())
          : ApiException.unavailable("The request may not have been published; send it again.");
    }
  }
}
