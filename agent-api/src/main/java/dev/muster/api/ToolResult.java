package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.schemas.task.ErrorClass;
import java.util.List;
import java.util.stream.Stream;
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
 * @param images pictures for a model that can see them
 */
public record ToolResult(
    String summary,
    JsonNode output,
    @Nullable ToolError error,
    @Nullable String hint,
    @Nullable String source,
    @Nullable String reference,
    JsonNode undoState,
    String evidenceId,
    List<Image> images) {

  /**
   * A picture in the artifact store.
   *
   * @param mediaType such as {@code image/png}
   */
  public record Image(String mediaType, String reference) {}

  public static ToolResult of(String summary, JsonNode output) {
    return new ToolResult(
        summary, output, null, null, null, null, NullNode.getInstance(), "", List.of());
  }

  public static ToolResult failure(ToolError error) {
    JsonNode none = NullNode.getInstance();
    return new ToolResult(error.cause(), none, error, null, null, null, none, "", List.of());
  }

  public static ToolResult failure(ErrorClass errorClass, String code, String cause) {
    return failure(new ToolError(errorClass, code, cause));
  }

  public boolean succeeded() {
    return error == null;
  }

  public ToolResult withSummary(String value) {
    return new ToolResult(
        value, output, error, hint, source, reference, undoState, evidenceId, images);
  }

  public ToolResult withOutput(JsonNode value) {
    return new ToolResult(
        summary, value, error, hint, source, reference, undoState, evidenceId, images);
  }

  public ToolResult withHint(String value) {
    return new ToolResult(
        summary, output, error, value, source, reference, undoState, evidenceId, images);
  }

  public ToolResult withSource(String value) {
    return new ToolResult(
        summary, output, error, hint, value, reference, undoState, evidenceId, images);
  }

  public ToolResult withReference(String value) {
    return new ToolResult(
        summary, output, error, hint, source, value, undoState, evidenceId, images);
  }

  public ToolResult withUndoState(JsonNode value) {
    return new ToolResult(
        summary, output, error, hint, source, reference, value, evidenceId, images);
  }

  public ToolResult withEvidenceId(String value) {
    return new ToolResult(
        summary, output, error, hint, source, reference, undoState, value, images);
  }

  /** Adds a picture that the tool has put in the artifact store. */
  public ToolResult withImage(String mediaType, String artifact) {
    List<Image> more =
        Stream.concat(images.stream(), Stream.of(new Image(mediaType, artifact))).toList();
    return new ToolResult(
        summary, output, error, hint, source, reference, undoState, evidenceId, more);
  }
}
