package dev.muster.schemas.common;

import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeSet;

/** Finds the word that was probably meant, and words the error. */
public final class Spelling {
  private static final int LONGEST_WORD = 80;
  private static final int MOST_LISTED = 30;

  private Spelling() {}

  /** The known word closest to {@code word}, if one is close enough to be a slip. */
  public static Optional<String> nearest(String word, Collection<String> known) {
    if (word.length() > LONGEST_WORD) {
      return Optional.empty();
    }
    String typed = fold(word);
    Comparator<String> byDistance = Comparator.comparingInt(each -> distance(typed, fold(each)));
    return known.stream()
        .filter(each -> isClose(typed, fold(each)))
        .min(byDistance.thenComparing(Comparator.naturalOrder()));
  }

  /** A message such as {@code unknown key 'gaol'; did you mean 'goal'?}. */
  public static String unknown(String what, String word, Collection<String> known) {
    String problem = "unknown " + what + " " + quote(word);
    Optional<String> nearest = nearest(word, known);
    if (nearest.isPresent()) {
      return problem + "; did you mean '" + nearest.get() + "'?";
    }
    return known.isEmpty() || known.size() > MOST_LISTED
        ? problem
        : problem + "; expected one of " + String.join(", ", new TreeSet<>(known));
  }

  /** Someone's text in quotes, short enough for a message and free of control characters. */
  public static String quote(String text) {
    String shown =
        text.codePointCount(0, text.length()) > LONGEST_WORD
            ? text.substring(0, text.offsetByCodePoints(0, LONGEST_WORD)) + "..."
            : text;
    return "'" + shown.replaceAll("\\p{Cc}", "?") + "'";
  }

  private static boolean isClose(String typed, String known) {
    int shorter = Math.min(typed.length(), known.length());
    return distance(typed, known) <= Math.max(1, Math.max(typed.length(), known.length()) / 3)
        || (shorter >= 4 && (known.contains(typed) || typed.contains(known)));
  }

  private static String fold(String word) {
    return word.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", "");
  }

  /** Edit distance in which swapping two neighbours counts as one edit. */
  private static int distance(String a, String b) {
    int[][] cost = new int[a.length() + 1][b.length() + 1];
    for (int i = 0; i <= a.length(); i++) {
      for (int j = 0; j <= b.length(); j++) {
        if (i == 0 || j == 0) {
          cost[i][j] = i + j;
          continue;
        }
        int replace = cost[i - 1][j - 1] + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        cost[i][j] = Math.min(replace, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
        if (i > 1
            && j > 1
            && a.charAt(i - 1) == b.charAt(j - 2)
            && a.charAt(i - 2) == b.charAt(j - 1)) {
          cost[i][j] = Math.min(cost[i][j], cost[i - 2][j - 2] + 1);
        }
      }
    }
    return cost[a.length()][b.length()];
  }
}
