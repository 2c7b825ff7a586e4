package dev.muster.gateway.openapi;

import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.micronaut.http.MediaType;

/** The OpenAPI document. A test compares it with the routes of all services. */
public final class ApiDocument {
  private ApiDocument() {}

  public static ObjectNode build() {
    ObjectNode document = JsonNodeFactory.instance.objectNode().put("openapi", "3.1.0");
    document
        .putObject("info")
        .put("title", "Muster")
        .put("version", "1")
        .put("description", "Each route is tagged with the service that answers it.");
    document.putArray("servers").addObject().put("url", "/api/v1");
    ObjectNode paths = document.putObject("paths");
    var shapes = new Shapes();
    GatewayPaths.describe(new Paths(paths, "gateway"), shapes);
    SchedulerPaths.describe(new Paths(paths, "scheduler"), shapes);
    ProjectorPaths.describeJournal(new Paths(paths, "journal"), shapes);
    ProjectorPaths.describeLedger(new Paths(paths, "ledger"), shapes);
    MemoryPaths.describe(new Paths(paths, "memory"), shapes);

    ObjectNode components = document.putObject("components");
    components.putObject("schemas").setAll(shapes.components());
    components
        .putObject("securitySchemes")
        .putObject("bearer")
        .put("type", "http")
        .put("scheme", "bearer")
        .put("description", "Not needed on a stack without tokens, which serves loopback only.");
    ObjectNode error = Shapes.typed("object");
    error.putObject("properties").set("error", Shapes.object("code:string", "message:string"));
    components
        .putObject("responses")
        .putObject("Error")
        .put("description", "A refusal or an outage.")
        .putObject("content")
        .putObject(MediaType.APPLICATION_JSON)
        .set("schema", error);
    return document;
  }
}
