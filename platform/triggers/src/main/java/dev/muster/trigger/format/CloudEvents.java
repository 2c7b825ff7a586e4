package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.util.Base64;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/** Parts a CloudEvent's attributes from its data, in either mode of the Kafka binding. */
final class CloudEvents {
  private static final String PREFIX = "ce_";
  private static final String STRUCTURED = "application/cloudevents";
  private static final List<String> REQUIRED = List.of("specversion", "id", "source", "type");

  private CloudEvents() {}

  /** {@code format} reads the data wherever it comes as bytes, and any record that is no event. */
  static DecodedRecord read(
      JsonNode key, byte[] value, Headers headers, Function<byte[], JsonNode> format) {
    byte[] header = RegistryFormat.headerOf(headers, "content-type");
    String contentType = header == null ? "" : new String(header, UTF_8);
    String mediaType = contentType.replaceFirst(";.*", "").strip().toLowerCase(Locale.ROOT);
    if (mediaType.startsWith(STRUCTURED)) {
      if (!List.of(STRUCTURED, STRUCTURED + "+json").contains(mediaType)) {
        throw new InvalidInputException(
            "a structured CloudEvent must be one event in JSON, but this is "
                + Spelling.quote(mediaType));
      }
      return structured(key, RecordFormats.json(value), format);
    }
    ObjectNode attributes = JsonNodeFactory.instance.objectNode();
    for (Header each : headers) {
      if (each.key().startsWith(PREFIX) && each.value() != null) {
        attributes.put(
            each.key().substring(PREFIX.length()), RecordFormats.textOrBase64(each.value()));
      }
    }
    if (!attributes.isEmpty() && header != null) {
      attributes.put("datacontenttype", contentType);
    }
    return new DecodedRecord(key, format.apply(value), attributes);
  }

  private static DecodedRecord structured(
      JsonNode key, JsonNode event, Function<byte[], JsonNode> format) {
    for (String attribute : REQUIRED) {
      if (!event.hasNonNull(attribute)) {
        throw new InvalidInputException("the CloudEvent lacks its attribute '" + attribute + "'");
      }
    }
    ObjectNode attributes = (ObjectNode) event;
    JsonNode data = requireNonNullElse(attributes.remove("data"), NullNode.getInstance());
    JsonNode base64 = attributes.remove("data_base64");
    if (base64 != null && !base64.isNull()) {
      data = format.apply(bytesOf(base64));
    }
    return new DecodedRecord(key, data, attributes);
  }

  private static byte[] bytesOf(JsonNode base64) {
    try {
      return Base64.getDecoder().decode(base64.asText());
    } catch (IllegalArgumentException e) {
      throw new InvalidInputException("the CloudEvent's data_base64 is not Base64", e);
    }
  }
}
