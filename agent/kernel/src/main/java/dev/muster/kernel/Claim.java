package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.MissingNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Status;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The model's word that a step or the task is done. It counts for nothing until it is verified. */
record Claim(Status status, String summary, JsonNode output, JsonNode details) {
  private static final Pattern FENCED = Pattern.compile("(?s)```(?:json)?\\s*(.*?)\\s*```");
  private static final Pattern SHORTFALL =
      Pattern.compile("(?is)[*_`]*\\[(not|partly) done][*_`:.]*\\s*(.*)");

  static Claim ofReport(JsonNode arguments, JsonNode output) {
    Status status = Status.valueOf(arguments.path("status").asText().toUpperCase(Locale.ROOT));
    return new Claim(status, arguments.path("summary").asText(), output, arguments);
  }

  /** A plain answer: JSON where the task asks for structured output, and else cited text. */
  static Claim ofAnswer(String answer, OutputSchemas schemas, AnswerCitations citations) {
    if (!schemas.isEmpty()) {
      return new Claim(
          Status.SUCCEEDED, answer, schemas.read(TextNode.valueOf(answer)), Json.object());
    }
    String text = citations.strip(answer);
    return new Claim(Status.SUCCEEDED, text, TextNode.valueOf(text), citations.facts(answer));
  }

  /** A plain answer, which may begin with a mark that says that the work is not all done. */
  static Claim ofMarkedAnswer(String answer, OutputSchemas schemas, AnswerCitations citations) {
    Matcher mark = SHORTFALL.matcher(answer);
    if (!mark.matches()) {
      return ofAnswer(answer, schemas, citations);
    }
    Claim rest = ofAnswer(mark.group(2), schemas, citations);
    boolean usable = mark.group(1).equalsIgnoreCase("partly") && !rest.summary.isEmpty();
    return new Claim(
        usable ? Status.PARTIAL : Status.FAILED,
        rest.summary.isEmpty() ? answer : rest.summary,
        usable && schemas.problems(rest.output).isEmpty() ? rest.output : MissingNode.getInstance(),
        rest.details);
  }

  /** A plain answer, as a journal of the first format read it. */
  static Claim ofFirstFormat(String answer, boolean structured) {
    return new Claim(
        Status.SUCCEEDED,
        answer,
        structured ? json(answer) : TextNode.valueOf(answer),
        Json.object());
  }

  private static JsonNode json(String answer) {
    Matcher fenced = FENCED.matcher(answer);
    try {
      return PlainJson.parse(fenced.matches() ? fenced.group(1) : answer);
    } catch (InvalidInputException e) {
      return TextNode.valueOf(answer);
    }
  }

  List<String> list(String field) {
    return Json.strings(details.path(field));
  }

  List<Gap> gaps() {
    return details
        .path("gaps")
        .valueStream()
        .map(gap -> new Gap(gap.path("what").asText(), gap.path("why").asText("")))
        .toList();
  }
}
