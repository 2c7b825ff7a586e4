package dev.muster.cli.tasks;

import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import dev.muster.config.yaml.BadLine;
import dev.muster.config.yaml.Document;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Reads one JSON object, an array of them, or one after another as JSON Lines has them. */
public final class JsonDocuments {
  private static final ObjectReader JSON =
      PlainJson.mapper()
          .reader()
          .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .with(JsonParser.Feature.STRICT_DUPLICATE_DETECTION);

  private JsonDocuments() {}

  public static List<Document> read(String text) throws IOException {
    List<Document> documents = new ArrayList<>();
    try (JsonParser values = JSON.createParser(text);
        JsonParser keys = JSON.createParser(text)) {
      while (nextDocument(values) && nextDocument(keys)) {
        int line = values.currentTokenLocation().getLineNr();
        JsonNode value = JSON.readTree(values);
        documents.add(new Document(value, line, linesOfKeys(keys)));
      }
    } catch (JsonProcessingException e) {
      JsonLocation where = e.getLocation();
      throw new BadLine(
          where == null ? 0 : where.getLineNr(),
          "not valid JSON: "
              + e.getOriginalMessage().replaceAll("(?s) ?[(:][^(:]*\\[Source.*", ""));
    }
    return documents;
  }

  /** Steps over the brackets of an outermost array. */
  private static boolean nextDocument(JsonParser parser) throws IOException {
    JsonToken token = parser.nextToken();
    while (token == JsonToken.END_ARRAY
        || (token == JsonToken.START_ARRAY && parser.getParsingContext().getParent().inRoot())) {
      token = parser.nextToken();
    }
    return token != null;
  }

  private static Map<String, Integer> linesOfKeys(JsonParser parser) throws IOException {
    Map<String, Integer> lines = new HashMap<>();
    noteKeys(parser, "", lines);
    return lines;
  }

  private static void noteKeys(JsonParser parser, String prefix, Map<String, Integer> lines)
      throws IOException {
    if (parser.currentToken() != JsonToken.START_OBJECT) {
      parser.skipChildren();
      return;
    }
    while (parser.nextToken() == JsonToken.FIELD_NAME) {
      String path = prefix + parser.currentName();
      lines.put(path, parser.currentTokenLocation().getLineNr());
      parser.nextToken();
      noteKeys(parser, path + ".", lines);
    }
  }
}
