package dev.muster.runtime.memory;

import dev.muster.schemas.common.Secrets;
import dev.muster.schemas.request.MemoryCheck;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;

/** Finds the words that a claim was drawn from. */
final class Passages {
  private static final Pattern WORD =
      Pattern.compile("\\p{IsHan}|[\\p{L}\\p{N}&&[^\\p{IsHan}]]{3,}");
  // Short of the limit, since a mark can be longer than the secret that it replaces.
  private static final int LENGTH = MemoryCheck.TEXT_CHARS / 2;
  private static final int MOST_SEARCHED = 1_000_000;

  private Passages() {}

  /** The share of a claim's words that a text has. */
  static double overlap(String claim, String text) {
    List<String> words =
        WORD.matcher(claim.toLowerCase(Locale.ROOT)).results().map(word -> word.group()).toList();
    String lower = text.toLowerCase(Locale.ROOT);
    return (double) words.stream().filter(lower::contains).count() / Math.max(1, words.size());
  }

  /** The part of a text that speaks most of a claim, without secrets. */
  static String about(String claim, String text) {
    // Before it is cut, or half of a secret could pass for ordinary text.
    String safe = Secrets.redact(text.substring(0, Math.min(text.length(), MOST_SEARCHED)));
    String best = "";
    double most = -1;
    for (int start = 0; start < safe.length(); start += LENGTH / 2) {
      String passage = safe.substring(start, Math.min(safe.length(), start + LENGTH));
      double overlap = overlap(claim, passage);
      if (overlap > most) {
        best = passage;
        most = overlap;
      }
    }
    return Secrets.redact(best);
  }
}
