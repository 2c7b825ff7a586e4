package dev.muster.gateway.wiring;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.gateway.GatewayRole;
import dev.muster.kit.access.Caller;
import dev.muster.kit.http.Replies;
import dev.muster.kit.http.Serves;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.ApiDocument;
import dev.muster.schemas.routes.Role;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.topics.Connection;
import io.micronaut.context.annotation.Value;
import io.micronaut.http.HttpHeaders;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.annotation.Controller;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;

/** Tells a client where Kafka is, who the client is to this stack, and what it can call. */
@GatewayRole
@Controller
final class StackRoutes {
  private final Connection connection;
  private final String registryUrl;

  StackRoutes(Connection connection, @Value("${muster.stack.registry-url:}") String registryUrl) {
    this.connection = connection;
    this.registryUrl = registryUrl;
  }

  @Serves(Route.OPENAPI)
  @ExecuteOn(TaskExecutors.BLOCKING)
  HttpResponse<byte[]> document() {
    return Replies.json(ApiDocument.build());
  }

  @Serves(Route.STACK)
  HttpResponse<byte[]> stack(HttpRequest<?> http) {
    Caller caller = Caller.of(http);
    String embedded =
        (http.isSecure() ? "https://" : "http://")
            + http.getHeaders().get(HttpHeaders.HOST)
            + "/registry";
    ObjectNode stack =
        PlainJson.mapper()
            .createObjectNode()
            .put("namespace", connection.namespace().name())
            .put("bootstrap_servers", connection.bootstrapServers())
            .put("schema_registry_url", registryUrl.isEmpty() ? embedded : registryUrl)
            .put("principal", caller.principal());
    caller.roles().stream().sorted().map(Role::label).forEach(stack.putArray("roles")::add);
    return Replies.json(stack);
  }
}
