package dev.muster.kernel;

import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import java.util.function.Predicate;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Turns the sentences of a plain answer that cite a result, as in "Disk b is full [#4].", into
 * facts. A number that is no result's id is the answer's own text, and stays.
 *
 * @param exists whether a result has this id
 */
record AnswerCitations(Predicate<String> exists) {
  private static final int MOST_FACTS = 50;
  private static final Pattern MARK = Pattern.compile(" ?\\[#\\d++(?:, ?#\\d++){0,20}](?![(:])");
  private static final Pattern ID = Pattern.compile("#\\d+");

  /** A mark that follows a full stop belongs to the sentence before it. */
  private static final Pattern SENTENCE_END =
      Pattern.compile("\\R|(?<=[.!?]|[.!?] ?\\[#\\d{1,9}]) (?!\\[#)");

  /** The answer without its marks. */
  String strip(String text) {
    return MARK.matcher(text)
        .replaceAll(mark -> ids(mark).isEmpty() ? Matcher.quoteReplacement(mark.group()) : "")
        .strip();
  }

  /** The facts, as the tool {@code report} would have been given them. */
  ObjectNode facts(String text) {
    ObjectNode details = Json.object();
    ArrayNode facts = details.putArray("facts");
    for (String sentence : SENTENCE_END.splitAsStream(text).toList()) {
      List<String> cited =
          MARK.matcher(sentence).results().flatMap(mark -> ids(mark).stream()).distinct().toList();
      String claim = strip(sentence).replaceFirst("^[-*] ", "");
      if (!cited.isEmpty() && !claim.isEmpty() && facts.size() < MOST_FACTS) {
        facts.addObject().put("claim", claim).set("evidence", Json.write(cited));
      }
    }
    return details;
  }

  private List<String> ids(MatchResult mark) {
    List<String> ids = ID.matcher(mark.group()).results().map(MatchResult::group).toList();
    return ids.stream().allMatch(exists) ? ids : List.of();
  }
}
