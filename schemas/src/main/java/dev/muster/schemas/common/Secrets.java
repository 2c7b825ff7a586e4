package dev.muster.schemas.common;

import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** Recognises credentials in free text by their shape, or by the word that introduces them. */
public final class Secrets {
  private record Shape(String name, Pattern pattern) {}

  private static final String START = "(?<![A-Za-z0-9])";
  private static final String HAS_DIGIT = "(?=[\\w+/=.~-]{0,200}\\d)";
  private static final List<Shape> SHAPES =
      List.of(
          shape(
              "a private key",
              "-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[^-]*+(?:-----END [A-Z ]+-----)?"),
          shape(
              "an API key",
              START
                  + "(?:sk-(?:proj-|ant-|live-|test-|[A-Za-z0-9]{16}|"
                  + HAS_DIGIT
                  + "(?=[\\w-]{20}))[\\w-]*|[sr]k_(?:live|test)_\\w{10,}|gh[pousr]_\\w{20,}"
                  + "|github_pat_\\w{20,}|glpat-[\\w-]{16,}|xox[abeprs]-[\\w-]{10,}|AIza[\\w-]{30,}"
                  + "|(?:AKIA|ASIA)[A-Z0-9]{16}|(?:hf|npm|gsk|whsec)_[A-Za-z0-9]{24,}|LTAI\\w{12,})"),
          shape("a signed token", START + "eyJ[\\w-]{8,2000}\\.eyJ[\\w-]{8,}\\.[\\w-]*"),
          shape("a bearer token", "(?i)\\bbearer " + HAS_DIGIT + "[\\w+/=.~-]{16,}"),
          shape("a password in a URL", "(?<=://)[^\\s/:@]{0,100}:[^\\s/@]{1,200}(?=@)"),
          shape(
              "an API key",
              "(?i)(?:api[ _-]?key|(?:access|secret|private)[ _-]?key|secret|token|密钥|令牌)"
                  + "(?: (?:for|of|to)(?: [\\w-]{1,30}){1,3})?[\"']? ?(?:is |[:=：是为]) ?[\"']?"
                  + HAS_DIGIT
                  + "[\\w+/=.~-]{12,}"),
          shape(
              "a password",
              "(?i)(?:password|passwd|passphrase|密码|口令)(?: (?:for|of|to)(?: [\\w-]{1,30}){1,3})?"
                  + "[\"']? ?(?:= ?[\"']?\\p{Graph}{4,}|(?:is |[:：是为]) ?[\"']?"
                  + "(?=\\p{Graph}{0,100}[\\d!@#$%^&*_])\\p{Graph}{6,})"));

  private static final Pattern NAME =
      Pattern.compile("(?i)key|token|secret|passw|credential|auth|cookie");

  private Secrets() {}

  /** Whether a variable or a header of that name is likely to hold a secret. */
  public static boolean isNameOfOne(String name) {
    return NAME.matcher(name).find();
  }

  /** What kind of secret a text holds, in words that do not repeat it. */
  public static Optional<String> find(String text) {
    return SHAPES.stream()
        .filter(shape -> shape.pattern().matcher(text).find())
        .map(Shape::name)
        .findFirst();
  }

  /** The text with a mark in place of each secret. */
  public static String redact(String text) {
    String safe = text;
    for (Shape shape : SHAPES) {
      safe = shape.pattern().matcher(safe).replaceAll("[redacted]");
    }
    return safe;
  }

  private static Shape shape(String name, String pattern) {
    return new Shape(name, Pattern.compile(pattern));
  }
}
