package dev.muster.schemas.json;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.cfg.JsonNodeFeature;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Limits;
import dev.muster.schemas.wire.AvroBinary;
import org.apache.avro.specific.SpecificRecord;

/**
 * Avro records as the JSON that a person would write, and back.
 *
 * <ul>
 *   <li>An optional value is itself or null. A field that is left out takes its default.
 *   <li>A string marked {@code @json(true)} is shown as the JSON value that it holds.
 *   <li>A long marked {@code @duration(true)} holds milliseconds and is shown like {@code 2m}.
 *   <li>A timestamp is ISO 8601 text, and bytes are Base64.
 *   <li>Where a union offers several records, the key {@code type} names the one that is there.
 * </ul>
 *
 * <p>Reading throws {@link InvalidInputException}, whose message leads with the path.
 */
public final class PlainJson {
  /** A reply wraps values that may each nest as deep as the limit. */
  private static final ObjectMapper DOCUMENTS = newMapper(4 * Limits.JSON_DEPTH);

  private static final ObjectMapper VALUES = newMapper(Limits.JSON_DEPTH);

  private PlainJson() {}

  /** The shared mapper: exact numbers, no repeated keys, nothing after the value. */
  public static ObjectMapper mapper() {
    return DOCUMENTS;
  }

  /** Reads one free-form JSON value, which may nest {@link Limits#JSON_DEPTH} deep. */
  public static JsonNode parse(String text) {
    return parse(VALUES, text);
  }

  /** The JSON value that the text holds, or else the text itself. */
  public static JsonNode parseOrText(String text) {
    try {
      return parse(text);
    } catch (InvalidInputException notJson) {
      return TextNode.valueOf(text);
    }
  }

  public static ObjectNode toTree(SpecificRecord record) {
    return JsonWriter.record(record, false);
  }

  public static String toText(SpecificRecord record) {
    return toTree(record).toString();
  }

  public static <T extends SpecificRecord> T fromTree(JsonNode tree, Class<T> type) {
    return read(tree, type, JsonReader.STRICT);
  }

  public static <T extends SpecificRecord> T fromText(String text, Class<T> type) {
    return fromTree(parse(DOCUMENTS, text), type);
  }

  /** Like {@link #fromTree}, but ignores keys and symbols that a newer server has added. */
  public static <T extends SpecificRecord> T fromReply(JsonNode tree, Class<T> type) {
    return read(tree, type, JsonReader.TOLERANT);
  }

  private static <T extends SpecificRecord> T read(
      JsonNode tree, Class<T> type, JsonReader reader) {
    AvroBinary<T> binary = AvroBinary.of(type);
    return binary.read(reader.toBinary(tree, binary.schema()));
  }

  private static JsonNode parse(ObjectMapper mapper, String text) {
    JsonNode value;
    try {
      value = mapper.readTree(text);
    } catch (JsonProcessingException e) {
      throw new InvalidInputException(describe(e), e);
    } catch (NumberFormatException e) {
      throw new InvalidInputException("not valid JSON: a number is out of range", e);
    }
    if (value.isMissingNode()) {
      throw new InvalidInputException("not valid JSON: the text is empty");
    }
    return value;
  }

  private static String describe(JsonProcessingException problem) {
    JsonLocation at = problem.getLocation();
    String where = at == null ? "" : " at line " + at.getLineNr() + ", column " + at.getColumnNr();
    // Jackson's advice about its own classes and features means nothing to the reader.
    String why =
        problem
            .getOriginalMessage()
            .replaceAll(", from `[^`]*`| \\((start marker|for \\w+ starting|bound as).*", "");
    return "not valid JSON" + where + ": " + why;
  }

  private static ObjectMapper newMapper(int depth) {
    JsonFactory factory =
        JsonFactory.builder()
            .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(depth).build())
            .enable(StreamReadFeature.STRICT_DUPLICATE_DETECTION)
            .build();
    return JsonMapper.builder(factory)
        .enable(DeserializationFeature.USE_BIG_DECIMAL_FOR_FLOATS)
        .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
        .disable(JsonNodeFeature.STRIP_TRAILING_BIGDECIMAL_ZEROES)
        .build();
  }
}
