package dev.muster.cli.memory;

import dev.muster.cli.output.Words;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** A scope as it is typed and shown: {@code user}, or {@code project:billing}. */
final class ScopeText implements ITypeConverter<Scope> {
  static final String FORMS = "user, agent:NAME, project:NAME, run:ID or session:ID";

  private static final Pattern FORM = Pattern.compile("(?is)user|(agent|project|run|session):(.+)");

  static String of(Scope scope) {
    return Words.plain(scope.getLevel()) + (scope.getName().isEmpty() ? "" : ":" + scope.getName());
  }

  @Override
  public Scope convert(String text) {
    try {
      return parse(text);
    } catch (InvalidInputException e) {
      throw new TypeConversionException(e.getMessage());
    }
  }

  static Scope parse(String text) {
    Matcher form = FORM.matcher(text);
    if (!form.matches()) {
      throw new InvalidInputException("a scope is " + FORMS);
    }
    return form.group(1) == null
        ? new Scope(ScopeLevel.USER, "")
        : new Scope(ScopeLevel.valueOf(form.group(1).toUpperCase(Locale.ROOT)), form.group(2));
  }
}
