package dev.muster.schemas.common;

/** Trims text from files, agents and tools. */
public final class Texts {
  private static final int LONGEST = 4_000;

  private Texts() {}

  public static String withoutByteOrderMark(String text) {
    return text.startsWith("\uFEFF") ? text.substring(1) : text;
  }

  /** Small enough for a record. */
  public static String brief(String text) {
    return brief(text, LONGEST);
  }

  public static String brief(String text, int longest) {
    if (text.length() <= longest) {
      return text;
    }
    int end = Character.isHighSurrogate(text.charAt(longest - 1)) ? longest - 1 : longest;
    return text.substring(0, end) + "… (" + (text.length() - end) + " more characters)";
  }
}
