package dev.muster.kernel;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** Finds the passage of some results that bears most on a claim. */
final class Excerpt {
  /** Scripts without spaces are matched a character at a time. */
  private static final Pattern WORD =
      Pattern.compile("\\p{IsIdeographic}|[\\p{L}\\p{N}&&[^\\p{IsIdeographic}]]++");

  private record Passage(String text, Set<String> matches) {}

  private Excerpt() {}

  /**
   * At most that many tokens. A word of the claim counts for more the fewer passages hold it, and
   * among equals the first passage wins.
   */
  static String supporting(String claim, List<String> results, int tokens) {
    Set<String> wanted = words(claim);
    List<Passage> passages = new ArrayList<>();
    Map<String, Integer> spread = new HashMap<>();
    for (String result : results) {
      for (String text : passages(result, tokens)) {
        Set<String> matches = words(text);
        matches.retainAll(wanted);
        matches.forEach(word -> spread.merge(word, 1, Integer::sum));
        passages.add(new Passage(text, matches));
      }
    }
    Comparator<Passage> byWeight =
        Comparator.comparingDouble(
            passage ->
                passage.matches().stream()
                    .sorted()
                    .mapToDouble(word -> 1.0 / spread.getOrDefault(word, 1))
                    .sum());
    return passages.stream().max(byWeight).map(Passage::text).orElse("");
  }

  /** Each overlaps the one before by about half, and begins with a line where it can. */
  private static List<String> passages(String text, int tokens) {
    List<String> passages = new ArrayList<>();
    int start = 0;
    while (true) {
      String rest = text.substring(start, Math.min(text.length(), start + 4 * tokens));
      String passage = TokenEstimate.prefix(rest, tokens);
      boolean last = start + passage.length() == text.length();
      passages.add((start == 0 ? "" : "...") + passage + (last ? "" : "..."));
      if (last) {
        return passages;
      }
      String half = TokenEstimate.prefix(passage, tokens / 2);
      int line = half.lastIndexOf('\n');
      start += line > half.length() / 4 ? line + 1 : half.length();
    }
  }

  private static Set<String> words(String text) {
    return WORD.matcher(text.toLowerCase(Locale.ROOT))
        .results()
        .map(MatchResult::group)
        .collect(Collectors.toSet());
  }
}
