package dev.muster.schemas.routes;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.routes.RouteSpec.Parameter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The catalogue as an OpenAPI document. */
public final class ApiDocument {
  private ApiDocument() {}

  public static ObjectNode build() {
    ObjectNode document = JsonNodeFactory.instance.objectNode().put("openapi", "3.1.0");
    document
        .putObject("info")
        .put("title", "Muster")
        .put("version", "1")
        .put("description", "Each route is tagged with the service that answers it.");
    document.putArray("servers").addObject().put("url", Route.API);
    var shapes = new Shapes();
    for (Route route : Route.values()) {
      if (route.owner() != null) {
        describe(route.spec, document.withObjectProperty("paths"), shapes);
      }
    }
    ObjectNode components = document.putObject("components");
    components.putObject("schemas").setAll(shapes.components());
    components
        .putObject("securitySchemes")
        .putObject("bearer")
        .put("type", "http")
        .put("scheme", "bearer")
        .put("description", "Not needed on a stack without tokens, which serves loopback only.");
    ObjectNode error = Shapes.typed("object");
    error
        .putObject("properties")
        .set("error", Shapes.object(List.of("code:string", "message:string")));
    ObjectNode failure = components.putObject("responses").putObject("Error");
    content(failure.put("description", "A refusal or an outage."), BodyType.JSON, error);
    return document;
  }

  private static void describe(RouteSpec route, ObjectNode paths, Shapes shapes) {
    String path = route.path.substring(Route.API.length());
    String method = route.method.toLowerCase(Locale.ROOT);
    String name =
        Arrays.stream(path.replace("{", "by/").split("\\W+"))
            .filter(word -> !word.isEmpty())
            .map(word -> word.substring(0, 1).toUpperCase(Locale.ROOT) + word.substring(1))
            .collect(Collectors.joining("", method, ""));
    ObjectNode node = paths.withObjectProperty(path).putObject(method);
    node.put("operationId", name).put("summary", route.summary);
    node.putArray("tags").add(String.valueOf(route.owner));
    ArrayNode security = node.putArray("security");
    route.roles.forEach(role -> security.addObject().putArray("bearer").add(role.label()));
    Stream<Parameter> variables =
        Route.VARIABLE
            .matcher(path)
            .results()
            .map(
                found -> new Parameter("path", found.group(1), "string", "Percent-encoded.", true));
    Stream.concat(variables, route.parameters.stream())
        .forEach(
            parameter -> describe(parameter, node.withArrayProperty("parameters").addObject()));
    if (route.request != null) {
      content(node.putObject("requestBody"), route.request.mediaType(), shapes.of(route.request));
    }
    ObjectNode replies = node.putObject("responses");
    replies.putObject("default").put("$ref", "#/components/responses/Error");
    ObjectNode success = replies.putObject("2XX").put("description", "Success.");
    content(success, route.reply.mediaType(), shapes.of(route.reply));
  }

  private static void describe(Parameter parameter, ObjectNode node) {
    node.put("name", parameter.name())
        .put("in", parameter.place())
        .put("description", parameter.description())
        .set("schema", Shapes.typed(parameter.type()));
    if (parameter.required()) {
      node.put("required", true);
    }
  }

  private static void content(ObjectNode message, String mediaType, ObjectNode shape) {
    message.putObject("content").putObject(mediaType).set("schema", shape);
  }
}
