package dev.muster.runtime.process;

import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectReader;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * What a program's stdout means: JSON, text, or something that was meant as JSON and is not.
 *
 * @param aside lines that it printed before or after its JSON
 * @param flaw why the value is less than what the program meant to give
 */
public record ProgramOutput(JsonNode value, String aside, @Nullable String flaw) {
  /** How an object, or a list of them, begins: in JSON, or as Python or JavaScript print one. */
  private static final String OPENING = "(?:\\[\\s*+)?\\{[\\s\\x00]*+(?:[\"']|\\w++\\s*+:|\\z)";

  private static final Pattern ANYWHERE = Pattern.compile(OPENING);
  private static final Pattern AT_LINE_START = Pattern.compile("(?m)^" + OPENING);

  /** More text than this is the output itself, and no log. */
  private static final int MOST_ASIDE = 2_000;

  private static final int MOST_NAMED = 5;
  private static final ObjectReader FIRST_VALUE =
      PlainJson.mapper()
          .reader()
          .with(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .without(DeserializationFeature.FAIL_ON_TRAILING_TOKENS);

  public static ProgramOutput of(String stdout) {
    String text = Texts.withoutByteOrderMark(stdout).stripTrailing();
    try {
      return new ProgramOutput(PlainJson.parse(text), "", null);
    } catch (InvalidInputException notJson) {
      return repaired(text).orElseGet(() -> asText(text, notJson));
    }
  }

  /** Whether the value is text that has, or looks as if it had, the fields of an object in it. */
  public static boolean hidesFields(JsonNode value) {
    return value.isTextual() && ANYWHERE.matcher(value.asText()).find();
  }

  private static Optional<ProgramOutput> repaired(String text) {
    Matcher opening = AT_LINE_START.matcher(text);
    return readAt(text, 0)
        .filter(whole -> whole.aside().isEmpty())
        .or(() -> opening.find() ? readAt(text, opening.start()) : Optional.empty());
  }

  /** The value that starts there, if it begins or ends the text and the rest is a short log. */
  private static Optional<ProgramOutput> readAt(String text, int start) {
    try (JsonParser parser = FIRST_VALUE.createParser(text.substring(start))) {
      JsonNode value = FIRST_VALUE.readTree(parser);
      String before = text.substring(0, start).strip();
      String after = text.substring(start + (int) parser.currentLocation().getCharOffset()).strip();
      String aside = before + after;
      // What opens with a bracket or goes on with a comma is part of a larger value.
      boolean isLog =
          (before.isEmpty() || after.isEmpty())
              && aside.length() <= MOST_ASIDE
              && !ANYWHERE.matcher(aside).find()
              && !after.matches("(?s)[,\\]}].*")
              && !before.matches("(?s).*[,\\[]");
      if (value == null || !value.isContainerNode() || !isLog) {
        return Optional.empty();
      }
      List<String> replaced = new ArrayList<>();
      JsonNode finite = PlainJson.parse(withoutNaN(value, "", replaced).toString());
      return Optional.of(new ProgramOutput(finite, aside, describe(replaced)));
    } catch (IOException | NumberFormatException | InvalidInputException notJson) {
      return Optional.empty();
    }
  }

  private static ProgramOutput asText(String text, InvalidInputException why) {
    boolean meantAsJson =
        ANYWHERE.matcher(text.stripLeading()).lookingAt() && !opensWithValue(text);
    return new ProgramOutput(
        TextNode.valueOf(text),
        "",
        meantAsJson ? "It is kept as text, since it is " + why.getMessage() : null);
  }

  /** JSON Lines are text like any other. */
  private static boolean opensWithValue(String text) {
    try {
      PlainJson.parse(text.strip().lines().findFirst().orElse(""));
      return true;
    } catch (InvalidInputException notJson) {
      return false;
    }
  }

  private static JsonNode withoutNaN(JsonNode value, String path, List<String> replaced) {
    if (value instanceof ObjectNode object) {
      for (var field : object.properties()) {
        String name = path.isEmpty() ? field.getKey() : path + "." + field.getKey();
        field.setValue(withoutNaN(field.getValue(), name, replaced));
      }
    } else if (value instanceof ArrayNode list) {
      for (int i = 0; i < list.size(); i++) {
        list.set(i, withoutNaN(list.get(i), path + "[" + i + "]", replaced));
      }
    } else if (value.isDouble() && !Double.isFinite(value.doubleValue())) {
      replaced.add(path + " is " + value.asText());
      return NullNode.getInstance();
    }
    return value;
  }

  private static @Nullable String describe(List<String> replaced) {
    if (replaced.isEmpty()) {
      return null;
    }
    int more = replaced.size() - MOST_NAMED;
    return String.join(", ", replaced.stream().limit(MOST_NAMED).toList())
        + (more > 0 ? " and " + more + " more" : "")
        + ". JSON has no such number, so null stands in its place.";
  }
}
