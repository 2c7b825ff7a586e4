package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.task.ErrorClass;
import java.time.Duration;

/** A tool's result as the journal holds it. */
public final class ToolResults {
  private ToolResults() {}

  public static ObjectNode toJson(ToolResult result) {
    ObjectNode json = JsonNodeFactory.instance.objectNode().put("summary", result.summary());
    json.set("output", result.output().isMissingNode() ? null : result.output());
    ToolError error = result.error();
    if (error != null) {
      ObjectNode failure = json.putObject("error");
      failure
          .put("class", error.errorClass().name())
          .put("code", error.code())
          .put("cause", error.cause());
      error.candidates().forEach(failure.putArray("candidates")::add);
    }
    json.put("hint", result.hint())
        .put("source", result.source())
        .put("reference", result.reference());
    json.set("undo_state", result.undoState().isMissingNode() ? null : result.undoState());
    for (ToolResult.Image image : result.images()) {
      json.withArrayProperty("images")
          .addObject()
          .put("media_type", image.mediaType())
          .put("reference", image.reference());
    }
    json.properties()
        .removeIf(field -> field.getValue().isNull() && !field.getKey().equals("output"));
    return json;
  }

  public static ToolResult fromJson(JsonNode json, String evidenceId) {
    JsonNode failure = json.path("error");
    ToolError error =
        failure.isObject()
            ? new ToolError(
                ErrorClass.valueOf(failure.path("class").asText()),
                failure.path("code").asText(),
                failure.path("cause").asText(),
                failure.path("candidates").valueStream().map(JsonNode::asText).toList(),
                Duration.ZERO)
            : null;
    return new ToolResult(
        json.path("summary").asText(),
        json.has("output") ? json.get("output") : NullNode.getInstance(),
        error,
        json.path("hint").textValue(),
        json.path("source").textValue(),
        json.path("reference").textValue(),
        json.has("undo_state") ? json.get("undo_state") : NullNode.getInstance(),
        evidenceId,
        json.path("images")
            .valueStream()
            .map(
                image ->
                    new ToolResult.Image(
                        image.path("media_type").asText(), image.path("reference").asText()))
            .toList());
  }
}
