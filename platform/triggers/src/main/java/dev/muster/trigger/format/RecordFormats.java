package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.topics.Connection;
import dev.muster.trigger.config.SinkConfig;
import dev.muster.trigger.config.SourceConfig;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.Base64;

/** Picks the code for each format. */
public final class RecordFormats {
  private RecordFormats() {}

  public static RecordDecoder decoder(SourceConfig.FromTopic source, Connection connection) {
    return switch (source.format()) {
      case JSON -> record -> PlainJson.parse(Texts.withoutByteOrderMark(text(record.value())));
      case TEXT -> record -> TextNode.valueOf(text(record.value()));
    };
  }

  public static ResultEncoder encoder(SinkConfig.ToTopic sink, Connection connection) {
    return switch (sink.format()) {
      case JSON -> (value, report, headers) -> value.toString().getBytes(UTF_8);
      case TEXT ->
          (value, report, headers) ->
              (value.isTextual() ? value.asText() : value.toString()).getBytes(UTF_8);
    };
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
