package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.trigger.config.RecordFormat;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;
import java.util.Optional;

/** Picks the code for each format. */
public final class RecordFormats {
  private RecordFormats() {}

  public static RecordDecoder decoder(String topic, RecordFormat format, RegistryClient registry) {
    var registered = new RegistryFormat(registry, topic);
    return (key, value, headers) -> {
      JsonNode shownKey =
          Optional.ofNullable(key)
              .filter(bytes -> format == RecordFormat.REGISTRY)
              .flatMap(bytes -> registered.key(bytes, headers))
              .orElseGet(
                  () -> key == null ? NullNode.getInstance() : TextNode.valueOf(textOrBase64(key)));
      return CloudEvents.read(
          shownKey,
          value,
          headers,
          data ->
              switch (format) {
                case JSON -> json(data);
                case TEXT -> TextNode.valueOf(text(data));
                case REGISTRY -> registered.value(data, headers);
              });
    };
  }

  /** {@code wholeReports} says that each value is a report with its source, in no other shape. */
  public static ResultEncoder encoder(
      String topic, RecordFormat format, boolean wholeReports, RegistryClient registry) {
    var registered = new RegistryFormat(registry, topic);
    return switch (format) {
      case JSON -> value -> value.toString().getBytes(UTF_8);
      case TEXT -> RecordFormats::asText;
      case REGISTRY -> wholeReports ? registered::writeReport : registered::write;
    };
  }

  /** Text as it is, and any other value as JSON. */
  public static byte[] asText(JsonNode value) {
    return (value.isTextual() ? value.asText() : value.toString()).getBytes(UTF_8);
  }

  static JsonNode json(byte[] bytes) {
    return PlainJson.parse(Texts.withoutByteOrderMark(text(bytes)));
  }

  /** A key or a header as text: itself if it is UTF-8, and else in Base64. */
  public static String textOrBase64(byte[] bytes) {
    try {
      return text(bytes);
    } catch (InvalidInputException binary) {
      return Base64.getEncoder().encodeToString(bytes);
    }
  }

  private static String text(byte[] bytes) {
    try {
      return UTF_8.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new InvalidInputException("the value is not UTF-8", e);
    }
  }
}
