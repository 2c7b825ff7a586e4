package dev.muster.cli.output;

/** Keeps text that an agent or a requester wrote from steering the terminal that shows it. */
public final class SafeText {
  private SafeText() {}

  /** Keeps line breaks and tabs, and spells out every other control character. */
  public static String block(String text) {
    var safe = new StringBuilder(text.length());
    for (char c : text.replace("\r\n", "\n").toCharArray()) {
      if (c != '\n' && c != '\t' && steers(c)) {
        safe.append(String.format("\\u%04x", (int) c));
      } else {
        safe.append(c);
      }
    }
    return safe.toString();
  }

  /** As {@link #block}, on one line. */
  public static String line(String text) {
    return block(text).replace('\n', ' ').replace('\t', ' ');
  }

  /** As {@link #line(String)}, ending in "..." where it is longer than {@code limit} characters. */
  public static String line(String text, int limit) {
    String line = line(text);
    if (line.codePointCount(0, line.length()) <= limit) {
      return line;
    }
    return line.substring(0, line.offsetByCodePoints(0, limit - 3)) + "...";
  }

  /** The columns that the text takes, where East Asian characters take two. */
  static int width(String text) {
    return text.codePoints().map(c -> isWide(c) ? 2 : 1).sum();
  }

  private static boolean steers(char c) {
    boolean reordersText = (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
    return Character.isISOControl(c) || reordersText;
  }

  private static boolean isWide(int c) {
    return (c >= 0x2e80 && c <= 0xa4cf)
        || (c >= 0xac00 && c <= 0xd7a3)
        || (c >= 0xff01 && c <= 0xff60)
        || c >= 0x1f300;
  }
}
