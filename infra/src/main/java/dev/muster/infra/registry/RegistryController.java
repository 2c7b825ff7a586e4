package dev.muster.infra.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import io.micronaut.context.annotation.Requires;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.HttpResponse;
import io.micronaut.http.HttpStatus;
import io.micronaut.http.MediaType;
import io.micronaut.http.annotation.Body;
import io.micronaut.http.annotation.Consumes;
import io.micronaut.http.annotation.Controller;
import io.micronaut.http.annotation.Get;
import io.micronaut.http.annotation.Post;
import io.micronaut.http.annotation.Produces;
import io.micronaut.http.annotation.Put;
import io.micronaut.scheduling.TaskExecutors;
import io.micronaut.scheduling.annotation.ExecuteOn;
import java.net.URLDecoder;
import java.util.Arrays;
import java.util.List;

/** Carries HTTP requests to the embedded registry. */
@Controller(EmbeddedRegistry.PATH)
@Requires(property = "muster.roles.registry", value = "true")
@Consumes(MediaType.ALL)
@Produces(MediaType.ALL)
@ExecuteOn(TaskExecutors.BLOCKING)
class RegistryController {
  private static final String MEDIA_TYPE = "application/vnd.schemaregistry.v1+json";

  private final EmbeddedRegistry registry;

  RegistryController(EmbeddedRegistry registry) {
    this.registry = registry;
  }

  @Get("/{+path}")
  HttpResponse<byte[]> get(HttpRequest<?> request, String path) {
    return answer(request, new byte[0]);
  }

  @Post("/{+path}")
  HttpResponse<byte[]> post(HttpRequest<?> request, String path, @Body byte[] body) {
    return answer(request, body);
  }

  @Put("/{+path}")
  HttpResponse<byte[]> put(HttpRequest<?> request, String path, @Body byte[] body) {
    return answer(request, body);
  }

  private HttpResponse<byte[]> answer(HttpRequest<?> request, byte[] body) {
    // The raw path, since a subject may hold an escaped slash.
    List<String> path =
        Arrays.stream(request.getUri().getRawPath().split("/"))
            .filter(segment -> !segment.isEmpty())
            .skip(1)
            .map(segment -> URLDecoder.decode(segment.replace("+", "%2B"), UTF_8))
            .toList();
    try {
      return reply(
          HttpStatus.OK, registry.answer(request.getMethodName(), path, new String(body, UTF_8)));
    } catch (RegistryRefusal refusal) {
      return reply(
          HttpStatus.valueOf(refusal.httpStatus()),
          JsonNodeFactory.instance
              .objectNode()
              .put("error_code", refusal.code())
              .put("message", refusal.getMessage()));
    }
  }

  private static HttpResponse<byte[]> reply(HttpStatus status, JsonNode body) {
    return HttpResponse.status(status)
        .contentType(MEDIA_TYPE)
        .body(body.toString().getBytes(UTF_8));
  }
}
