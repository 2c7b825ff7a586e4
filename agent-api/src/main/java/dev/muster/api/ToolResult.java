package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.task.ErrorClass;
import org.jspecify.annotations.Nullable;

/**
 * What a call gave. Make one with {@link #of} or {@link #failure}.
 *
 * @param summary the conclusion, in a sentence
 * @param output the evidence for it
 * @param error set if the call failed
 * @param hint a next step that may help
 * @param source where the output came from, such as a URL, so that claims on one source count once
 * @param reference the artifact with the whole output; the runtime sets it for large and sensitive
 *     ones
 * @param undoState what the tool needs to undo the call
 * @param evidenceId what a fact cites to rest on this call; the runtime sets it
 */
public record ToolResult(
    String summary,
    JsonNode output,
    @Nullable ToolError error,
    @Nullable String hint,
    @Nullable String source,
    @Nullable String reference,
    JsonNode undoState,
    String evidenceId) {

  public static ToolResult of(String summary, JsonNode output) {
    return new ToolResult(summary, output, null, null, null, null, NullNode.getInstance(), "");
  }

  public static ToolResult failure(ToolError error) {
    JsonNode none = NullNode.getInstance();
    return new ToolResult(error.cause(), none, error, null, null, null, none, "");
  }

  public static ToolResult failure(ErrorClass errorClass, String code, String cause) {
    return failure(new ToolError(errorClass, code, cause));
  }

  public boolean succeeded() {
    return error == null;
  }

  public ToolResult withOutput(JsonNode value) {
    return new ToolResult(summary, value, error, hint, source, reference, undoState, evidenceId);
  }

  public ToolResult withHint(String value) {
    return new ToolResult(summary, output, error, value, source, reference, undoState, evidenceId);
  }

  public ToolResult withSource(String value) {
    return new ToolResult(summary, output, error, hint, value, reference, undoState, evidenceId);
  }

  public ToolResult withReference(String value) {
    return new ToolResult(summary, output, error, hint, source, value, undoState, evidenceId);
  }

  public ToolResult withUndoState(JsonNode value) {
    return new ToolResult(summary, output, error, hint, source, reference, value, evidenceId);
  }

  public ToolResult withEvidenceId(String value) {
    return new ToolResult(summary, output, error, hint, source, reference, undoState, value);
  }
}
