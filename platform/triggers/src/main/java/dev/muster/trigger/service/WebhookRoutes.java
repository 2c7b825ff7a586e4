package dev.muster.trigger.service;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.http.ApiException;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.kit.http.WebhookBody;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.trigger.source.WebhookSource;
import dev.muster.trigger.webhook.HookCall;
import dev.muster.trigger.webhook.HookSecret.BadSignature;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Error;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.apache.kafka.common.KafkaException;

/** Takes webhooks. A call's signature stands in for a token. */
@Controller
@Requires(property = TriggerWiring.ROLE, value = "true")
@ExecuteOn(TaskExecutors.BLOCKING)
final class WebhookRoutes {
  private static final String RETRY_SECONDS = "10";

  private final TriggerService service;

  WebhookRoutes(TriggerService service) {
    this.service = service;
  }

  @Serves(Route.WEBHOOK)
  HttpResponse<byte[]> receive(String name, HttpRequest<?> request) {
    WebhookSource source =
        service
            .webhook(name)
            .orElseThrow(
                () -> ApiException.notFound("There is no webhook " + Spelling.quote(name) + "."));
    HookCall call;
    try {
      call = source.secret().verify(headers(request), WebhookBody.read(request));
    } catch (BadSignature e) {
      throw ApiException.badSignature(String.valueOf(e.getMessage()));
    }
    ObjectNode reply = PlainJson.mapper().createObjectNode().put("task_id", source.taskId(call));
    return switch (source.take(call)) {
      case ACCEPTED -> Replies.json(reply.put("state", "accepted")).status(HttpStatus.ACCEPTED);
      case REPEATED -> Replies.json(reply.put("state", "repeated"));
      case IGNORED -> Replies.json(reply.putNull("task_id").put("state", "ignored"));
    };
  }

  @Error
  HttpResponse<byte[]> unconfirmed(KafkaException outage) {
    return ApiException.unavailable("Kafka has not confirmed the call; send it again later.")
        .reply()
        .header(HttpHeaders.RETRY_AFTER, RETRY_SECONDS);
  }

  private static Map<String, String> headers(HttpRequest<?> request) {
    Map<String, String> headers = new HashMap<>();
    request
        .getHeaders()
        .forEachValue((name, value) -> headers.put(name.toLowerCase(Locale.ROOT), value));
    return headers;
  }
}
