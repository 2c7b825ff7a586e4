package dev.muster.kernel;

/**
 * Counts tokens without a tokenizer, and errs on the high side. Digits, capitals and punctuation
 * count one each, since logs and encoded data come close to that.
 */
final class TokenEstimate {
  private static final int THIRDS = 3;

  private TokenEstimate() {}

  static int of(String text) {
    long thirds = 0;
    for (int i = 0; i < text.length(); i++) {
      thirds += thirds(text.charAt(i));
    }
    return (int) Math.ceilDiv(thirds, THIRDS);
  }

  /** The longest start of the text that fits. */
  static String prefix(String text, int tokens) {
    long left = (long) tokens * THIRDS;
    int end = 0;
    while (end < text.length() && left >= thirds(text.charAt(end))) {
      left -= thirds(text.charAt(end++));
    }
    boolean splitsPair =
        end > 0 && end < text.length() && Character.isHighSurrogate(text.charAt(end - 1));
    return text.substring(0, splitsPair ? end - 1 : end);
  }

  /** The text, or its start and an ellipsis. */
  static String shorten(String text, int tokens) {
    String start = prefix(text, tokens);
    return start.length() == text.length() ? text : start + "...";
  }

  private static int thirds(char c) {
    if (c == ' ' || (c >= 'a' && c <= 'z')) {
      return 1;
    }
    return c < 0x800 ? THIRDS : 2 * THIRDS;
  }
}
