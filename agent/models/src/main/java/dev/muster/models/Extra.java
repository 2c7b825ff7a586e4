package dev.muster.models;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import java.util.Map;
import java.util.regex.Pattern;

/** A part of a request that a call can do without, if the server refuses it. */
enum Extra {
  STREAM_USAGE("stream_options|include_usage", "stream_options"),
  STREAM("\\bstream(ing)?\\b", "stream|stream_options"),
  ENCRYPTED_REASONING("encrypted.content|\\binclude\\b", "include"),
  OUTPUT_FORMAT(
      "schema|grammar|response_format|output_config|text\\.format",
      "response_format|text|output_config");

  private final Pattern mention;
  private final String fields;

  Extra(String mention, String fields) {
    this.mention = Pattern.compile(mention, Pattern.CASE_INSENSITIVE);
    this.fields = fields;
  }

  /** Its value in a request, which is missing if it is not there. */
  JsonNode in(JsonNode request) {
    return request
        .propertyStream()
        .filter(field -> field.getKey().matches(fields))
        .map(Map.Entry::getValue)
        .findFirst()
        .orElse(MissingNode.getInstance());
  }

  void removeFrom(ObjectNode request) {
    request.properties().removeIf(field -> field.getKey().matches(fields));
  }

  /** Servers word their refusal of a schema in so many ways that any refusal may be one. */
  boolean mayHaveCaused(ModelException error) {
    if (error.kind() == Kind.REJECTED && this == OUTPUT_FORMAT) {
      return true;
    }
    return (error.kind() == Kind.REJECTED || (error.isServerError() && this == OUTPUT_FORMAT))
        && mention.matcher(String.valueOf(error.getMessage())).find();
  }
}
