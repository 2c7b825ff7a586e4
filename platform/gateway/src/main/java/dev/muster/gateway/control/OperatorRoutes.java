package dev.muster.gateway.control;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.gateway.GatewayRole;
import dev.muster.kit.Needs;
import dev.muster.kit.Role;
import dev.muster.kit.access.Caller;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Replies;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Answer;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Reconcile;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.admission.Send;
import dev.muster.schemas.admission.Stop;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.task.RefusalCode;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Post;
import io.micronaut.http.annotation.Put;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.ExecutionException;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** An operator's commands. Each reply is the scheduler's own receipt. */
@GatewayRole
@Controller("/api/v1")
@ExecuteOn(TaskExecutors.BLOCKING)
final class OperatorRoutes {
  private static final int ID_LENGTH = 32;

  private final SchedulerLink scheduler;

  OperatorRoutes(SchedulerLink scheduler) {
    this.scheduler = scheduler;
  }

  @Post("/tasks/{id}/stop")
  HttpResponse<byte[]> stopTask(HttpRequest<?> http, String id) throws InterruptedException {
    return send(http, new Stop(id, null));
  }

  @Post("/runs/{id}/stop")
  HttpResponse<byte[]> stopRun(HttpRequest<?> http, String id) throws InterruptedException {
    return send(http, new Stop(null, id));
  }

  @Post("/tasks/{id}/resume")
  HttpResponse<byte[]> resumeTask(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    return resume(http, Writes.body(body, List.of("budget")).put("task_id", id));
  }

  @Post("/runs/{id}/resume")
  HttpResponse<byte[]> resumeRun(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    return resume(http, Writes.body(body, List.of("budget")).put("run_id", id));
  }

  @Post("/tasks/{id}/messages")
  HttpResponse<byte[]> message(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    ObjectNode fields = Writes.body(body, List.of("text")).put("task_id", id);
    return send(http, PlainJson.fromTree(fields, Send.class));
  }

  @Post("/tasks/{id}/reconcile")
  @Needs(Role.APPROVE)
  HttpResponse<byte[]> reconcile(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    ObjectNode fields = Writes.body(body, List.of("happened", "result", "call_key"));
    return send(http, PlainJson.fromTree(fields.put("task_id", id), Reconcile.class));
  }

  @Post("/approvals/{id}/approve")
  @Needs(Role.APPROVE)
  HttpResponse<byte[]> approve(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    return send(http, answer(id, true, body));
  }

  @Post("/approvals/{id}/deny")
  @Needs(Role.APPROVE)
  HttpResponse<byte[]> deny(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    return send(http, answer(id, false, body));
  }

  @Put("/limits")
  HttpResponse<byte[]> configure(HttpRequest<?> http, @Body String body)
      throws InterruptedException {
    return send(http, new Configure(PlainJson.fromTree(Writes.body(body), Limits.class)));
  }

  private HttpResponse<byte[]> resume(HttpRequest<?> http, ObjectNode fields)
      throws InterruptedException {
    Resume resume = PlainJson.fromTree(fields, Resume.class);
    RequestCheck.checkBudget(resume.getBudget());
    return send(http, resume);
  }

  private static Answer answer(String id, boolean approved, @Nullable String body) {
    ObjectNode fields = Writes.body(body, List.of("note"));
    return PlainJson.fromTree(
        fields.put("approval_id", id).put("approved", approved), Answer.class);
  }

  private HttpResponse<byte[]> send(HttpRequest<?> http, SpecificRecord body)
      throws InterruptedException {
    var command = new Command(null, Caller.of(http).principal(), body);
    String key =
        http.getHeaders()
            .findFirst("Idempotency-Key")
            .orElseGet(() -> UUID.randomUUID().toString());
    // The content is part of the id, so that a key used again cannot swallow another command.
    command.setId(Hashes.sha256(key + PlainJson.toText(command)).substring(0, ID_LENGTH));
    Event receipt;
    try {
      receipt = scheduler.send(command).get();
    } catch (ExecutionException e) {
      throw new ApiException(
          HttpStatus.GATEWAY_TIMEOUT,
          "no_receipt",
          "No scheduler has answered. The command may yet be carried out, when one does.");
    }
    Ack ack = (Ack) receipt.getBody();
    RefusalCode refusal = ack.getRefusal();
    if (refusal != null) {
      throw Writes.refusal(refusal, ack.getMessage());
    }
    return Replies.json(
        PlainJson.mapper()
            .createObjectNode()
            .put("command_id", command.getId())
            .put("offset", receipt.getOffset())
            .put("message", ack.getMessage()));
  }
}
