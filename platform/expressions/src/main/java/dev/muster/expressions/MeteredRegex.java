package dev.muster.expressions;

import java.util.regex.Pattern;

/** A backtracking expression, lookarounds included, whose every step counts against a limit. */
public final class MeteredRegex {
  /**
   * Always matches, and asks the text for its length, since the matcher's bounds are transparent.
   */
  private static final String PROBE = "(?=)";

  private static final Pattern MAY_READ_NOTHING = Pattern.compile("[$^]|\\\\[bBAGZzk1-9].*");
  private static final Pattern COMMENTS_FLAG = Pattern.compile("\\(\\?[a-zA-Z]*x.*");
  private static final int PROBE_UNITS = 4;

  private final Pattern pattern;

  /**
   * @throws IllegalArgumentException if it is no expression
   */
  public MeteredRegex(String regex) {
    if (regex.length() > RegexTokens.LONGEST_REGEX) {
      throw new CostLimit.Exceeded(
          "a pattern has over " + RegexTokens.LONGEST_REGEX + " characters");
    }
    // Compiled as written first, so that an error quotes the author's own text.
    this.pattern = Pattern.compile(withProbes(Pattern.compile(regex).pattern()));
  }

  public boolean isFoundIn(String text, CostLimit limit) {
    return pattern.matcher(new MeteredText(text, limit)).useTransparentBounds(true).find();
  }

  /** Backtracking among parts that match nothing reads no character, so they get a probe each. */
  private static String withProbes(String regex) {
    var probed = new StringBuilder();
    boolean afterAtom = false;
    for (String token : RegexTokens.of(regex, true)) {
      if (COMMENTS_FLAG.matcher(token).matches()) {
        throw new IllegalArgumentException("the flag x is not part of JSON Schema's patterns");
      }
      boolean count = RegexTokens.isCount(token);
      if (MAY_READ_NOTHING.matcher(token).matches()) {
        probed.append("(?:").append(PROBE).append(token).append(')');
      } else if (token.startsWith("(") || token.equals("|")) {
        probed.append(token.equals("|") ? PROBE + token + PROBE : token + PROBE);
      } else {
        probed.append(count && !afterAtom ? PROBE : "").append(token);
      }
      afterAtom = !count && !"*+?".contains(token) && !token.equals("\\Q\\E");
    }
    return probed.toString();
  }

  private record MeteredText(String text, CostLimit limit) implements CharSequence {
    @Override
    public int length() {
      limit.charge(PROBE_UNITS);
      return text.length();
    }

    @Override
    public char charAt(int index) {
      limit.charge(1);
      return text.charAt(index);
    }

    @Override
    public CharSequence subSequence(int start, int end) {
      return text.subSequence(start, end);
    }

    @Override
    public String toString() {
      return text;
    }
  }
}
