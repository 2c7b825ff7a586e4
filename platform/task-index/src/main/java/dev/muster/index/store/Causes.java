package dev.muster.index.store;

import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.index.IndexedTask;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Finds what failures have in common, by masking the parts of a message that vary by task. */
public final class Causes {
  private static final String MASK = "*";
  private static final int LONGEST = 300;

  private static final Pattern TELLING =
      Pattern.compile("error|exception|fail|fatal|panic|denied|refused", Pattern.CASE_INSENSITIVE);

  private static final Pattern PART =
      Pattern.compile(
          String.join(
              "|",
              // Such a number names the problem: 404 and 503 are two.
              "(?<code>(?i:HTTP(?:/[\\d.]++)?|status|code|errno|signal)[ :=]++\\d{1,3})(?![\\w-]|\\.\\d)",
              "[a-z]++://[^\\s\"'<>)]++",
              // A longer quotation is a message, as in a JSON reply, and is masked word by word.
              "(?<![\\w\"'])(?<quoted>[\"'`‘“][^\\s\"'`’”]*+(?: [^\\s\"'`’”]++)?[\"'`’”])(?!\\w)",
              "[^\\s\"'`,;=()\\[\\]{}<>]*[^\\s\"'`,;=()\\[\\]{}<>.:!?]"));

  /** Numbers, ids, paths, addresses and names of files. */
  private static final Pattern VARYING =
      Pattern.compile(
          "[\\p{N}/\\\\@]|^[a-fA-F-]{6,}$|^[\\p{L}_-]++\\.[a-z]{2,4}$|^[a-z]++_.*[A-Z]");

  private static final Pattern MASKS = Pattern.compile("\\*(?:[\\s,;:.]*+\\*)++");

  private Causes() {}

  /** The same for failures with one reason and one {@link #pattern}. */
  public static String id(IndexedTask task) {
    return Hashes.sha256(task.getReason() + " " + pattern(task)).substring(0, 12);
  }

  static String pattern(IndexedTask task) {
    String line = tellingLine(String.valueOf(task.getProblem()));
    String masked =
        PART.matcher(line)
            .replaceAll(part -> varies(part, task) ? MASK : Matcher.quoteReplacement(part.group()));
    String pattern = MASKS.matcher(masked).replaceAll(MASK).replaceAll("\\s+", " ").strip();
    return pattern.codePointCount(0, pattern.length()) <= LONGEST
        ? pattern
        : pattern.substring(0, pattern.offsetByCodePoints(0, LONGEST));
  }

  private static boolean varies(MatchResult part, IndexedTask task) {
    if (part.group("code") != null) {
      return false;
    }
    String word = part.group();
    return part.group("quoted") != null
        || VARYING.matcher(word).find()
        || word.equals(task.getTaskId())
        || word.equals(task.getRunId())
        || word.equals(task.getUser())
        || word.equals(task.getKey());
  }

  /** What a program printed has logs and stack frames around the line that says what went wrong. */
  private static String tellingLine(String problem) {
    List<String> lines =
        problem
            .strip()
            .lines()
            .filter(line -> !line.isBlank() && !Character.isWhitespace(line.charAt(0)))
            .toList();
    if (lines.size() < 2) {
      return String.join("", lines);
    }
    String first = lines.getFirst();
    String telling =
        lines.reversed().stream().filter(TELLING.asPredicate()).findFirst().orElse(lines.getLast());
    return telling.equals(first)
        ? first
        : first.substring(0, first.indexOf(':') + 1) + " " + telling;
  }
}
