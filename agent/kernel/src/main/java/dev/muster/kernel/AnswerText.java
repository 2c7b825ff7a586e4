package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Reads the answer out of what models put around it: thinking, code fences and prose. */
final class AnswerText {
  private static final String TAGS = "think|thinking|thought|reasoning|seed:think";
  private static final Pattern THINKING =
      Pattern.compile(
          "(?s)\\s*(?:(?i:<(" + TAGS + ")>.*?(?:</\\1>|\\z))|\\[THINK].*?(?:\\[/THINK]|\\z))");

  /** Some chat templates write the opening tag themselves. */
  private static final Pattern END_OF_THINKING =
      Pattern.compile("(?m)</think>[ \\t]*$|(?<![ `'\"])</think>(?=\\S)");

  /** How the usual chat templates begin a tool call. */
  private static final String CALL_MARK =
      "(?:<tool_call>|<function=|<invoke name=|\\[TOOL_CALLS]|<\\|python_tag\\|>)";

  private static final Pattern OPENS_WITH_CALL = Pattern.compile(CALL_MARK);
  private static final Pattern MARKED_CALL =
      Pattern.compile(CALL_MARK + "[\\s\\[{\"']*+(?:name[\"']:\\s*+[\"'])?([\\w-]++)");

  private static final Pattern FENCED =
      Pattern.compile("(?ms)^[ \\t]*```[a-zA-Z0-9]*+\\s*+(.*?)```[ \\t]*$");
  private static final Pattern JSON_START =
      Pattern.compile("\\{\\s*+[\"}]|\\[\\s*+[\\[\\]{\"\\d-]|\\[\\s*+(?:true|false|null)\\b");

  /** Each one found is checked against a schema, and a reply with more is no single answer. */
  private static final int MOST_VALUES = 50;

  private AnswerText() {}

  /** What follows the model's thinking; nothing, if that never ended. */
  static String withoutThinking(String text) {
    int start = 0;
    Matcher block = THINKING.matcher(text);
    while (block.region(start, text.length()).lookingAt()) {
      start = block.end();
    }
    Matcher end = END_OF_THINKING.matcher(text);
    if (start == 0
        && !text.startsWith("{")
        && end.find()
        && !text.substring(0, end.start()).contains("<think>")) {
      start = end.end();
    }
    return text.substring(start).strip();
  }

  /** Whether the text is a tool call that the model's server could not parse. */
  static boolean isUnparsedCall(String text, Collection<String> tools) {
    if (OPENS_WITH_CALL.matcher(text).lookingAt()
        || MARKED_CALL.matcher(text).results().anyMatch(call -> tools.contains(call.group(1)))) {
      return true;
    }
    // A model stops writing once it has made a call, so one that more text follows is a quotation.
    boolean endsInJson = Stream.of("}", "]", "```").anyMatch(text::endsWith);
    List<JsonNode> values = endsInJson ? embedded(text) : List.of();
    return !values.isEmpty()
        && values.getLast().findParents("name").stream()
            .filter(call -> call.has("arguments") || call.has("parameters"))
            .anyMatch(
                call -> !call.has("description") && tools.contains(call.get("name").asText()));
  }

  /**
   * The one JSON value that the text gives as its answer. Where it gives none, or several that fit,
   * the result is the text itself: to pick one would be a guess.
   *
   * @param shape is applied to each value before it is tested
   */
  static JsonNode json(String text, UnaryOperator<JsonNode> shape, Predicate<JsonNode> fits) {
    JsonNode asText = TextNode.valueOf(text);
    List<JsonNode> marked =
        parse(text)
            .map(List::of)
            .orElseGet(
                () ->
                    FENCED
                        .matcher(text)
                        .results()
                        .limit(MOST_VALUES + 1)
                        .flatMap(fence -> parse(fence.group(1)).stream())
                        .toList());
    if (marked.isEmpty() && fits.test(asText)) {
      return asText;
    }
    List<JsonNode> found = marked.isEmpty() ? embedded(text) : marked;
    if (found.size() > MOST_VALUES) {
      return asText;
    }
    List<JsonNode> values = found.stream().map(shape).distinct().toList();
    List<JsonNode> fitting = values.stream().filter(fits).toList();
    if (fitting.size() == 1) {
      return fitting.getFirst();
    }
    // A lone value that does not fit is kept, so that the model hears what is wrong with it.
    return values.size() == 1 && !fits.test(asText) ? values.getFirst() : asText;
  }

  /** The outermost objects and lists. A part of one that is broken or cut off does not count. */
  private static List<JsonNode> embedded(String text) {
    List<JsonNode> values = new ArrayList<>();
    Matcher start = JSON_START.matcher(text);
    int from = 0;
    while (values.size() <= MOST_VALUES && start.find(from)) {
      from = endOfValue(text, start.start());
      parse(text.substring(start.start(), from)).ifPresent(values::add);
    }
    return values;
  }

  private static int endOfValue(String text, int start) {
    int depth = 0;
    boolean inString = false;
    boolean escaped = false;
    for (int i = start; i < text.length(); i++) {
      char c = text.charAt(i);
      if (inString) {
        inString = escaped || c != '"';
        escaped = !escaped && c == '\\';
      } else if (c == '"') {
        inString = true;
      } else if (c == '{' || c == '[') {
        depth++;
      } else if ((c == '}' || c == ']') && --depth == 0) {
        return i + 1;
      }
    }
    return text.length();
  }

  private static Optional<JsonNode> parse(String text) {
    try {
      return Optional.of(PlainJson.parse(text));
    } catch (InvalidInputException notJson) {
      return Optional.empty();
    }
  }
}
