package dev.muster.kit.http;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.HealthCheck;
import dev.muster.schemas.routes.Route;
import io.micronaut.context.BeanProvider;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.annotation.Controller;
import java.util.function.Predicate;

/** Readiness and liveness: 200, or 503 with what is wrong. Warnings fail neither. */
@Controller
final class HealthRoutes {
  // A provider, because a launcher may add a check after the server has started.
  private final BeanProvider<HealthCheck> checks;

  HealthRoutes(BeanProvider<HealthCheck> checks) {
    this.checks = checks;
  }

  @Serves(Route.HEALTH)
  HttpResponse<byte[]> ready() {
    return reply(check -> check.problem().isEmpty());
  }

  @Serves(Route.LIVENESS)
  HttpResponse<byte[]> live() {
    return reply(HealthCheck::isAlive);
  }

  private HttpResponse<byte[]> reply(Predicate<HealthCheck> passes) {
    boolean up = checks.stream().allMatch(passes);
    ObjectNode body = JsonNodeFactory.instance.objectNode().put("status", up ? "UP" : "DOWN");
    ObjectNode parts = body.putObject("checks");
    checks.forEach(check -> parts.put(check.name(), check.problem().orElse("ready")));
    ArrayNode warnings = body.putArray("warnings");
    checks.forEach(
        check -> check.warnings().forEach(text -> warnings.add(check.name() + ": " + text)));
    if (up && !warnings.isEmpty()) {
      body.put("status", "DEGRADED");
    }
    return Replies.json(body).status(up ? HttpStatus.OK : HttpStatus.SERVICE_UNAVAILABLE);
  }
}
