package dev.muster.kernel.check;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.regex.PatternSyntaxException;

/** One line of a .gitignore file. */
final class IgnorePattern {
  private static final Pattern ELEMENT =
      Pattern.compile("\\\\.|\\[[!^]?+]?+(?:\\[:\\w+:]|\\\\.|[^]])*+]|.", Pattern.DOTALL);

  /** Matches one item that passes the test, or, if {@code many}, any number of any. */
  private record Part(boolean many, Predicate<String> test) {
    static final Part ONE = new Part(false, item -> true);
    static final Part ANY = new Part(true, item -> true);
  }

  final boolean negated;
  private final boolean foldersOnly;
  private final List<Part> names = new ArrayList<>();

  private IgnorePattern(String line) {
    negated = line.startsWith("!");
    foldersOnly = line.endsWith("/");
    String path = line.substring(negated ? 1 : 0).replaceFirst("/$", "");
    String anchored = path.contains("/") ? path.replaceFirst("^/", "") : "**/" + path;
    for (String name : anchored.split("/", -1)) {
      names.add(name.equals("**") ? Part.ANY : new Part(false, glob(name)));
    }
    if (anchored.endsWith("/**")) {
      names.add(Part.ONE);
    }
  }

  /** Empty for a comment, a blank line, or one that git could not match either. */
  static Optional<IgnorePattern> of(String line) {
    String trimmed = line.replaceFirst("(?<![\\\\ ]) ++$", "");
    try {
      return trimmed.isEmpty() || trimmed.startsWith("#")
          ? Optional.empty()
          : Optional.of(new IgnorePattern(trimmed));
    } catch (PatternSyntaxException e) {
      return Optional.empty();
    }
  }

  /** The path is given as its names, from the folder that the pattern applies in. */
  boolean matches(List<String> path, boolean folder) {
    return (folder || !foldersOnly) && matches(names, path);
  }

  private static Predicate<String> glob(String name) {
    if (name.chars().noneMatch(each -> "*?[\\".indexOf(each) >= 0)) {
      return name::equals;
    }
    List<Part> parts = ELEMENT.matcher(name).results().map(found -> part(found.group())).toList();
    return text -> matches(parts, text.codePoints().mapToObj(Character::toString).toList());
  }

  private static Part part(String element) {
    if (element.equals("*") || element.equals("?")) {
      return element.equals("*") ? Part.ANY : Part.ONE;
    }
    if (element.length() > 2 && element.startsWith("[")) {
      Matcher named =
          Pattern.compile("\\[:(\\w)(\\w+):]").matcher(element.replaceFirst("^\\[!", "[^"));
      String set =
          named.replaceAll(found -> "\\\\p{" + found.group(1).toUpperCase(Locale.ROOT) + "$2}");
      return new Part(false, Pattern.compile(set).asMatchPredicate());
    }
    return new Part(false, element.replaceFirst("^\\\\", "")::equals);
  }

  /** Only the last wildcard is ever widened, so no pattern takes more than quadratic time. */
  private static boolean matches(List<Part> parts, List<String> items) {
    int part = 0;
    int item = 0;
    int wildcard = -1;
    int wildcardEnd = 0;
    while (item < items.size()) {
      if (part < parts.size() && parts.get(part).many()) {
        wildcard = part++;
        wildcardEnd = item;
      } else if (part < parts.size() && parts.get(part).test().test(items.get(item))) {
        part++;
        item++;
      } else if (wildcard >= 0) {
        part = wildcard + 1;
        item = ++wildcardEnd;
      } else {
        return false;
      }
    }
    return parts.subList(part, parts.size()).stream().allMatch(Part::many);
  }
}
