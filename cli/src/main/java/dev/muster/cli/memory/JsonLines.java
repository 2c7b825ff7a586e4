package dev.muster.cli.memory;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.output.CliException;
import dev.muster.cli.tasks.JsonDocuments;
import dev.muster.cli.tasks.TaskFile;
import dev.muster.config.yaml.BadLine;
import dev.muster.config.yaml.Document;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.BiFunction;

/** Reads a whole file of JSON objects, so that a fault in one is found before any is used. */
final class JsonLines {
  private static final int MOST_PROBLEMS = 10;

  private JsonLines() {}

  /** {@code reader} gets each object with its keys in lower case and no nulls, and its line. */
  static <T> List<T> read(Path file, BiFunction<ObjectNode, Integer, T> reader) throws IOException {
    List<Document> documents;
    try {
      documents = JsonDocuments.read(TaskFile.textOf(file));
    } catch (BadLine e) {
      throw CliException.badInput(e.describe(file.toString()));
    }
    if (documents.isEmpty()) {
      throw CliException.badInput(file + " is empty.");
    }
    List<T> items = new ArrayList<>();
    List<String> problems = new ArrayList<>();
    for (Document document : documents) {
      try {
        items.add(reader.apply(fields(document.value()), document.line()));
      } catch (InvalidInputException e) {
        if (problems.size() < MOST_PROBLEMS) {
          problems.add(document.locate(String.valueOf(e.getMessage())).describe(file.toString()));
        }
      }
    }
    if (!problems.isEmpty()) {
      throw CliException.badInput(String.join("\n", problems) + "\nNothing was done.");
    }
    return items;
  }

  private static ObjectNode fields(JsonNode value) {
    if (!value.isObject()) {
      throw new InvalidInputException("expected a JSON object");
    }
    ObjectNode fields = Api.body();
    for (Map.Entry<String, JsonNode> field : value.properties()) {
      String key = field.getKey().strip().toLowerCase(Locale.ROOT);
      JsonNode content = field.getValue();
      if (fields.has(key)) {
        throw new InvalidInputException("the key " + Spelling.quote(key) + " is there twice");
      }
      if (!content.isNull()) {
        // Exports often write ids and users as numbers.
        fields.set(key, content.isIntegralNumber() ? fields.textNode(content.asText()) : content);
      }
    }
    return fields;
  }
}
