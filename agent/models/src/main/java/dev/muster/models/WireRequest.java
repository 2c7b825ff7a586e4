package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.util.List;
import java.util.Map;

/**
 * A request that a program wrote in a provider's own format.
 *
 * @param headers those that change what the provider does
 */
public record WireRequest(WireFormat format, ObjectNode body, Map<String, String> headers) {
  private static final int MOST_CHOICES = 128;

  public WireRequest {
    if (body.path("background").asBoolean()) {
      throw new InvalidInputException("A call in the background cannot be journalled or priced.");
    }
    if (body.path("n").asLong(1) < 1 || body.path("n").asLong(1) > MOST_CHOICES) {
      throw new InvalidInputException("n is from 1 to " + MOST_CHOICES + ".");
    }
  }

  /** How many replies it asks for. */
  public int choices() {
    return body.path("n").asInt(1);
  }

  /** Its own limit on one reply, if that is lower than the model's. */
  public int output(ModelConfig model) {
    return (int)
        format.outputFields().stream()
            .mapToLong(field -> body.path(field).asLong())
            .filter(limit -> limit > 0)
            .reduce(model.maxOutputTokens(), Math::min);
  }

  /** Whether the provider adds input that it has stored, of a size that only it knows. */
  public boolean hasStoredInput() {
    return body.hasNonNull("previous_response_id")
        || body.hasNonNull("conversation")
        || (format == WireFormat.RESPONSES && body.hasNonNull("prompt"))
        || body.findValue("file_id") != null;
  }

  /** The body as it goes to that model. */
  ObjectNode bodyFor(ModelConfig model, int output) {
    ObjectNode sent = body.objectNode().setAll(body);
    sent.put("model", model.name());
    List<String> fields =
        format == WireFormat.CHAT ? List.of(model.chatOutputField()) : format.outputFields();
    // The program's own field stays, though the server may heed only the other.
    format.outputFields().stream()
        .filter(field -> fields.contains(field) || body.hasNonNull(field))
        .forEach(field -> sent.put(field, output));
    if (model.vendor().servesOpenAi() && sent.has("max_completion_tokens")) {
      sent.remove("max_tokens");
    }
    if (format == WireFormat.CHAT && body.path("stream").asBoolean()) {
      ObjectNode options = sent.putObject("stream_options");
      body.path("stream_options").forEachEntry(options::set);
      options.put("include_usage", true);
    }
    return sent;
  }

  /** A chunk with only the usage breaks a program that did not ask for it. */
  boolean expects(String event) {
    if (format != WireFormat.CHAT || body.at("/stream_options/include_usage").asBoolean()) {
      return true;
    }
    JsonNode chunk = PlainJson.parse(event);
    return !chunk.path("choices").isEmpty() || !chunk.hasNonNull("usage");
  }
}
