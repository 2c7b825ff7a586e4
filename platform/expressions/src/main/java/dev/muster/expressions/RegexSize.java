package dev.muster.expressions;

import java.util.ArrayDeque;
import java.util.Deque;

/** RE2 writes counted repeats out, so a short expression with nested ones can fill the heap. */
public final class RegexSize {
  public static final long MOST = 100_000;

  private static final int MOST_DEPTH = 200;

  private RegexSize() {}

  /** About how many instructions the expression compiles to, or more than {@link #MOST}. */
  public static long of(String regex) {
    if (regex.length() > RegexTokens.LONGEST_REGEX) {
      return MOST + 1;
    }
    Deque<Double> outer = new ArrayDeque<>();
    double size = 0;
    double last = 0;
    // A named class has a bracket of its own, which would seem to end the class around it.
    for (String token :
        RegexTokens.of(regex.replaceAll("\\[:\\^?[a-z]+:](?=[^\\[(]*])", "x"), false)) {
      if (token.startsWith("(") && token.endsWith(")")) {
        continue;
      }
      if (token.startsWith("(")) {
        outer.push(size);
        size = 0;
      } else if (token.equals(")") && !outer.isEmpty()) {
        last = size + 1;
        size = outer.pop() + last;
      } else if (RegexTokens.isCount(token)) {
        double times = Math.max(1, Double.parseDouble(token.replaceAll("^.*?(\\d+),?}$", "$1")));
        size += last * (times - 1);
        last *= times;
      } else if (token.startsWith("\\Q")) {
        size += token.length();
      } else {
        last = "*+?".contains(token) ? last + 1 : 1;
        size++;
      }
      if (size > MOST || outer.size() > MOST_DEPTH) {
        return MOST + 1;
      }
    }
    return (long) size;
  }
}
