package dev.muster.expressions;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Cuts a regular expression into escapes, classes, openings, counts and single characters. */
final class RegexTokens {
  /** Compiling takes quadratic time at worst. */
  static final int LONGEST_REGEX = 20_000;

  private static final Pattern TOKEN =
      Pattern.compile(
          String.join(
              "|",
              "\\\\Q.*?(?:\\\\E|\\z)",
              "\\\\(?:[pPxN]\\{[^}]*+}|b\\{g}|k<\\w++>|c.|[1-9]\\d*+|.)",
              "\\(\\?(?:<?[=!]|>|P?<\\w++>|[a-zA-Z-]*+[:)])",
              "\\[\\^?]?",
              "\\{\\d++(?:,\\d*+)?}",
              "."),
          Pattern.DOTALL);

  private RegexTokens() {}

  /**
   * @param nestedClasses whether a bracket in a class opens another, as in Java and not in RE2
   */
  static List<String> of(String regex, boolean nestedClasses) {
    List<String> tokens = new ArrayList<>();
    Matcher matcher = TOKEN.matcher(regex);
    int start = 0;
    int depth = 0;
    while (matcher.find()) {
      String token = matcher.group();
      if (token.startsWith("[") && (depth == 0 || nestedClasses)) {
        depth++;
      } else if (depth > 0 && token.matches("(\\[\\^?)?]")) {
        depth--;
      }
      if (depth == 0 || matcher.end() == regex.length()) {
        tokens.add(regex.substring(start, matcher.end()));
        start = matcher.end();
      }
    }
    return tokens;
  }

  static boolean isCount(String token) {
    return token.length() > 1 && token.startsWith("{");
  }
}
