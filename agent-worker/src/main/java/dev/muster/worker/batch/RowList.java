package dev.muster.worker.batch;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import dev.muster.schemas.batch.BatchInput;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.rows.CellText;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A batch's rows, checked as a whole before any of them runs. Each is kept as JSON text. */
final class RowList {
  static final int FILE_BYTES = 64 * 1024 * 1024;
  static final int ROW_BYTES = 64 * 1024;
  private static final int ROWS = 500_000;
  private static final long ALL_BYTES = 2L * FILE_BYTES;
  private static final int NAMED = 10;

  private final BatchInput batch;
  private final String unit;
  private final List<String> rows = new ArrayList<>();
  private final Map<List<String>, Long> firstPlaces = new HashMap<>();
  private final Map<String, List<Long>> problems = new LinkedHashMap<>();
  private long bytes;

  private RowList(BatchInput batch, String unit) {
    this.batch = batch;
    this.unit = unit;
  }

  static List<String> ofList(BatchInput batch, JsonNode list) {
    var rows = new RowList(batch, "row");
    for (int i = 0; i < list.size(); i++) {
      rows.add(new SourceRow(i + 1L, list.get(i)));
    }
    return rows.checked();
  }

  static List<String> ofFile(BatchInput batch, String name, byte[] content) {
    try {
      String text = decode(content);
      boolean json = name.toLowerCase(Locale.ROOT).matches(".*\\.(json|jsonl|ndjson)");
      if (json && text.stripLeading().startsWith("[")) {
        return ofList(batch, PlainJson.parse(text));
      }
      var rows = new RowList(batch, "line");
      if (json || text.stripLeading().startsWith("{")) {
        rows.addJsonLines(text);
      } else {
        List<String> named =
            Stream.of(batch.getKey(), batch.getColumns(), batch.getRequired())
                .flatMap(List::stream)
                .toList();
        new CsvRows(text, batch.getKey(), named).read(rows::add);
      }
      return rows.checked();
    } catch (InvalidInputException e) {
      throw new InvalidInputException(name + ": " + e.getMessage(), e);
    }
  }

  private static String decode(byte[] content) {
    if (content.length > FILE_BYTES) {
      throw new InvalidInputException("a row file is at most %d MiB".formatted(FILE_BYTES >> 20));
    }
    try {
      String text = UTF_8.newDecoder().decode(ByteBuffer.wrap(content)).toString();
      if (text.indexOf(0) < 0) {
        return Texts.withoutByteOrderMark(text).replaceAll("\r+\n|\r", "\n");
      }
    } catch (CharacterCodingException e) {
      throw notText();
    }
    throw notText();
  }

  private static InvalidInputException notText() {
    return new InvalidInputException("not UTF-8 text; save it as \"CSV UTF-8\" or JSON Lines");
  }

  private void addJsonLines(String text) {
    long number = 0;
    for (Iterator<String> lines = text.lines().iterator(); lines.hasNext(); ) {
      String line = lines.next();
      number++;
      if (!line.isBlank()) {
        add(new SourceRow(number, parseLine(line, number)));
      }
    }
  }

  private static JsonNode parseLine(String line, long number) {
    try {
      return PlainJson.parse(line);
    } catch (InvalidInputException e) {
      String why = String.valueOf(e.getMessage()).replace(" at line 1,", " at");
      throw new InvalidInputException("line %d: %s".formatted(number, why), e);
    }
  }

  private void add(SourceRow row) {
    JsonNode values = row.values();
    if (values.isValueNode() && batch.getKey().size() == 1) {
      values = JsonNodeFactory.instance.objectNode().set(batch.getKey().getFirst(), values);
    }
    String json = values.toString();
    int size = json.getBytes(UTF_8).length;
    bytes += size;
    if (rows.size() == ROWS || bytes > ALL_BYTES) {
      throw new InvalidInputException(
          "a batch has at most %,d rows, of %d MiB in all as JSON"
              .formatted(ROWS, ALL_BYTES >> 20));
    }
    rows.add(json);
    if (!values.isObject()) {
      note("not an object", row.place());
    } else if (size > ROW_BYTES) {
      note("more than %d KiB".formatted(ROW_BYTES >> 10), row.place());
    } else {
      checkColumns(values, row.place());
    }
  }

  private void checkColumns(JsonNode values, long place) {
    for (String column : batch.getColumns()) {
      if (!values.has(column)) {
        note("no column " + Spelling.quote(column), place);
      }
    }
    var key = new ArrayList<String>();
    for (String column : batch.getKey()) {
      JsonNode value = values.path(column);
      if (CellText.isEmpty(value) || !value.isValueNode()) {
        note("no value for the key column " + Spelling.quote(column), place);
        return;
      }
      key.add(CellText.of(value));
    }
    Long first = firstPlaces.putIfAbsent(key, place);
    if (first != null) {
      String problem = "the duplicate key " + Spelling.quote(String.join(", ", key));
      if (!problems.containsKey(problem)) {
        note(problem, first);
      }
      note(problem, place);
    }
  }

  private void note(String problem, long place) {
    problems.computeIfAbsent(problem, unused -> new ArrayList<>()).add(place);
  }

  private List<String> checked() {
    if (!problems.isEmpty()) {
      List<String> all =
          problems.entrySet().stream()
              .map(problem -> problem.getKey() + " in " + places(problem.getValue()))
              .toList();
      throw new InvalidInputException(some(all, "; "));
    }
    if (rows.isEmpty()) {
      throw new InvalidInputException("there are no rows");
    }
    return rows;
  }

  private String places(List<Long> places) {
    return unit + (places.size() > 1 ? "s " : " ") + some(places, ", ");
  }

  private static String some(List<?> items, String separator) {
    String first =
        items.stream().limit(NAMED).map(Object::toString).collect(Collectors.joining(separator));
    return items.size() > NAMED
        ? first + separator + "and " + (items.size() - NAMED) + " more"
        : first;
  }
}
