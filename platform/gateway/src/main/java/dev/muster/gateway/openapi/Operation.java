package dev.muster.gateway.openapi;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.kit.Role;
import io.micronaut.http.MediaType;
import java.util.regex.Pattern;

/** One route's entry in the document, which each call adds to. */
final class Operation {
  private static final Pattern VARIABLE = Pattern.compile("\\{(\\w+)}");

  private final ObjectNode node;

  Operation(ObjectNode node, String path, Role usualRole) {
    this.node = node;
    VARIABLE
        .matcher(path)
        .results()
        .forEach(
            variable ->
                parameter("path", variable.group(1), "string", "Percent-encoded.")
                    .put("required", true));
    node.withObjectProperty("responses")
        .putObject("default")
        .put("$ref", "#/components/responses/Error");
    needs(usualRole);
  }

  /** Any one of the roles will do; none means that the route is open. */
  Operation needs(Role... roles) {
    ArrayNode choices = node.putArray("security");
    for (Role role : roles) {
      choices.addObject().putArray("bearer").add(role.label());
    }
    return this;
  }

  Operation text(String name, String description) {
    parameter("query", name, "string", description);
    return this;
  }

  Operation required(String name, String description) {
    parameter("query", name, "string", description).put("required", true);
    return this;
  }

  Operation number(String name, String description) {
    parameter("query", name, "integer", description);
    return this;
  }

  Operation flag(String name, String description) {
    parameter("query", name, "boolean", description);
    return this;
  }

  Operation header(String name, String description) {
    parameter("header", name, "string", description);
    return this;
  }

  Operation paged() {
    return text("after", "The `next` of the page before.")
        .number("limit", "From 1 to 1000; 100 by default.");
  }

  Operation consistent() {
    return number("offset", "Answer only once the service has applied this offset of its input.");
  }

  Operation idempotent() {
    return header("Idempotency-Key", "A repeat with the same key and content changes nothing.");
  }

  Operation takes(ObjectNode shape) {
    return takes(MediaType.APPLICATION_JSON, shape);
  }

  Operation takes(String mediaType, ObjectNode shape) {
    node.putObject("requestBody").putObject("content").putObject(mediaType).set("schema", shape);
    return this;
  }

  Operation gives(ObjectNode shape) {
    return gives(MediaType.APPLICATION_JSON, shape);
  }

  Operation gives(String mediaType, ObjectNode shape) {
    ObjectNode reply = node.withObjectProperty("responses").putObject("2XX");
    reply
        .put("description", "Success.")
        .putObject("content")
        .putObject(mediaType)
        .set("schema", shape);
    return this;
  }

  private ObjectNode parameter(String place, String name, String type, String description) {
    return node.withArrayProperty("parameters")
        .addObject()
        .put("name", name)
        .put("in", place)
        .put("description", description)
        .set("schema", Shapes.typed(type));
  }
}
