package dev.muster.tools;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/**
 * Replaces a passage of a text as {@code read_file} shows it: with no byte order mark, and with
 * every line, the last one too, ending alike. All that is not replaced keeps its own bytes.
 */
final class TextEdit {
  private static final String BYTE_ORDER_MARK = "\uFEFF";
  private static final Pattern LINE_END = Pattern.compile("\r\n?|\n");

  private TextEdit() {}

  static String withoutMark(String text) {
    return text.startsWith(BYTE_ORDER_MARK) ? text.substring(1) : text;
  }

  static String replace(String file, String oldText, String newText) throws ToolRefusal {
    String text = withoutMark(file);
    String shown = shown(file);
    String old = shown(oldText);
    String fresh = shown(newText);
    boolean lastLineOpen = !shown.isEmpty() && !shown.endsWith("\n");
    int at = onlyMatch(lastLineOpen ? shown + "\n" : shown, old);
    if (at + old.length() > shown.length()) {
      old = old.substring(0, old.length() - 1);
      fresh = fresh.endsWith("\n") ? fresh.substring(0, fresh.length() - 1) : fresh;
    }

    // Lines that are quoted only to make the match unique stay as they are.
    int shorter = Math.min(old.length(), fresh.length());
    int head = 0;
    while (head < shorter && old.charAt(head) == fresh.charAt(head)) {
      head++;
    }
    int tail = 0;
    while (head + tail < shorter
        && old.charAt(old.length() - 1 - tail) == fresh.charAt(fresh.length() - 1 - tail)) {
      tail++;
    }
    int from = advance(text, 0, at + head);
    int to = advance(text, from, old.length() - head - tail);

    var result = new StringBuilder(file.substring(0, file.length() - text.length() + from));
    List<String> ends = lineEnds(text, from, to);
    String[] lines = fresh.substring(head, fresh.length() - tail).split("\n", -1);
    result.append(lines[0]);
    for (int line = 1; line < lines.length; line++) {
      append(result, ends.get(Math.min(line, ends.size()) - 1) + lines[line]);
    }
    append(result, text.substring(to));
    return result.toString();
  }

  private static String shown(String text) {
    return LINE_END.matcher(withoutMark(text)).replaceAll("\n");
  }

  private static int onlyMatch(String shown, String old) throws ToolRefusal {
    int at = shown.indexOf(old);
    if (at < 0) {
      throw new ToolRefusal(
          "no_match", "The file does not hold old_text; read it again and copy the text exactly");
    }
    if (at != shown.lastIndexOf(old)) {
      throw new ToolRefusal(
          "several_matches", "The file holds old_text more than once; include the lines around it");
    }
    return at;
  }

  /** The place that lies so many shown characters further on. */
  private static int advance(String text, int start, int characters) {
    int at = start;
    for (int passed = 0; passed < characters; passed++) {
      at += text.startsWith("\r\n", at) ? 2 : 1;
    }
    return at;
  }

  /** The line ends of a passage, or else that of the line that it lies in, or of the first line. */
  private static List<String> lineEnds(String text, int from, int to) {
    var matcher = LINE_END.matcher(text);
    List<String> within = matcher.region(from, to).results().map(MatchResult::group).toList();
    if (!within.isEmpty()) {
      return within;
    }
    return List.of(matcher.find(to) || matcher.find(0) ? matcher.group() : "\n");
  }

  /** A carriage return and a line feed that end two lines must not merge into the end of one. */
  private static void append(StringBuilder text, String more) {
    if (more.startsWith("\n") && !text.isEmpty() && text.charAt(text.length() - 1) == '\r') {
      text.append('\r');
    }
    text.append(more);
  }
}
