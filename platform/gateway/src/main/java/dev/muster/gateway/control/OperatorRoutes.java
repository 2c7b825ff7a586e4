package dev.muster.gateway.control;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.gateway.GatewayRole;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Routing;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.admission.Ack;
import dev.muster.schemas.admission.Command;
import dev.muster.schemas.admission.Configure;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.admission.Limits;
import dev.muster.schemas.admission.Resume;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.erasure.Erase;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.request.MemoryCheck;
import dev.muster.schemas.request.RequestCheck;
import dev.muster.schemas.routes.OperatorAction;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.task.RefusalCode;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;

/** An operator's commands. Each reply is the scheduler's own receipt. */
@GatewayRole
@Controller
@ExecuteOn(TaskExecutors.BLOCKING)
final class OperatorRoutes {

  private final SchedulerLink scheduler;

  OperatorRoutes(SchedulerLink scheduler) {
    this.scheduler = scheduler;
  }

  @Serves(operatorCommands = true)
  HttpResponse<byte[]> command(HttpRequest<?> http, String id, @Body @Nullable String body)
      throws InterruptedException {
    OperatorAction action = Routing.served(http).map(Route::action).orElseThrow();
    ObjectNode fields = Writes.body(action.keys().isEmpty() ? null : body, action.keys());
    action.fixed().forEach(fields::put);
    SpecificRecord command = PlainJson.fromTree(fields.put(action.field(), id), action.type());
    if (command instanceof Resume resume) {
      RequestCheck.checkBudget(resume.getBudget());
    }
    return send(http, command);
  }

  @Serves(Route.SET_LIMITS)
  HttpResponse<byte[]> configure(HttpRequest<?> http, @Body String body)
      throws InterruptedException {
    return send(http, new Configure(PlainJson.fromTree(Writes.body(body), Limits.class)));
  }

  /** Only the hash of the name goes on, so that the command adds nothing to be erased. */
  @Serves(Route.ERASE)
  HttpResponse<byte[]> erase(HttpRequest<?> http, @Body String body) throws InterruptedException {
    ObjectNode fields = Writes.body(body, List.of("user", "user_hash"));
    if (fields.size() != 1 || !fields.elements().next().isTextual()) {
      throw ApiException.badRequest("Give either 'user' or 'user_hash', as text.");
    }
    if (!fields.has("user")) {
      return send(http, new Erase(fields.get("user_hash").asText()));
    }
    String user = fields.get("user").asText();
    MemoryCheck.user(user);
    return send(http, new Erase(Hashes.sha256(user)));
  }

  private HttpResponse<byte[]> send(HttpRequest<?> http, SpecificRecord body)
      throws InterruptedException {
    Command command = Writes.command(http, body);
    Event receipt = Writes.awaitReceipt(scheduler.send(command));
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
