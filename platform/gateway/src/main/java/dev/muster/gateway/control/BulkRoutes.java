package dev.muster.gateway.control;

import dev.muster.gateway.GatewayRole;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Routing;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Repair;
import dev.muster.schemas.index.BulkOutcome;
import dev.muster.schemas.index.BulkRequest;
import dev.muster.schemas.index.FoundTask;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.routes.Route;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Future;

/** Stops or resumes many tasks, with a command for each, in the order given. */
@GatewayRole
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class BulkRoutes {
  private static final int MOST_TASKS = 1_000;

  private final SchedulerLink scheduler;

  BulkRoutes(SchedulerLink scheduler) {
    this.scheduler = scheduler;
  }

  @Serves({Route.STOP_MANY, Route.RESUME_MANY})
  HttpResponse<byte[]> repair(HttpRequest<?> http, @Body String body) throws InterruptedException {
    boolean stop = Routing.served(http).orElseThrow() == Route.STOP_MANY;
    List<String> keys = stop ? List.of("tasks") : List.of("tasks", "budget");
    BulkRequest asked = PlainJson.fromTree(Writes.body(body, keys), BulkRequest.class);
    RequestCheck.checkBudget(asked.getBudget());
    if (asked.getTasks().size() > MOST_TASKS) {
      throw ApiException.badRequest("Send at most " + MOST_TASKS + " tasks at a time.");
    }
    List<Future<Event>> receipts = new ArrayList<>();
    for (FoundTask task : asked.getTasks()) {
      var repair =
          new Repair(
              task.getTaskId(),
              task.getIncarnation(),
              task.getGeneration(),
              stop,
              asked.getBudget());
      receipts.add(scheduler.send(Writes.command(http, repair)));
    }
    List<BulkOutcome> outcomes = new ArrayList<>();
    for (FoundTask task : asked.getTasks()) {
      Ack ack = (Ack) Writes.awaitReceipt(receipts.get(outcomes.size())).getBody();
      outcomes.add(new BulkOutcome(task.getTaskId(), ack.getRefusal() != null, ack.getMessage()));
    }
    return Replies.page("outcomes", outcomes, null);
  }
}
