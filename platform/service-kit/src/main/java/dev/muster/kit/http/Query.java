package dev.muster.kit.http;

import dev.muster.schemas.common.Spelling;
import io.micronaut.core.convert.ArgumentConversionContext;
import io.micronaut.core.type.Argument;
import io.micronaut.http.HttpParameters;
import io.micronaut.http.HttpRequest;
import io.micronaut.http.bind.binders.TypedRequestArgumentBinder;
import jakarta.inject.Singleton;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A request's query parameters, read strictly. The framework's binding takes an optional parameter
 * that is misspelled or malformed as absent, which would silently drop a filter or a wait.
 */
public final class Query {
  private static final int DEFAULT_LIMIT = 100;
  private static final int MOST_LIMIT = 1_000;

  private final HttpParameters parameters;

  private Query(HttpParameters parameters) {
    this.parameters = parameters;
  }

  /** Refuses any parameter that the catalogue does not list for the request's route. */
  public static Query of(HttpRequest<?> request) {
    List<String> names = Routing.served(request).orElseThrow().queryNames();
    for (String name : request.getParameters().names()) {
      if (!names.contains(name)) {
        throw ApiException.badRequest(Spelling.unknown("parameter", name, names));
      }
    }
    return new Query(request.getParameters());
  }

  /** The value, or null if it is absent or empty. */
  public @Nullable String text(String name) {
    String value = parameters.get(name);
    return value == null || value.isEmpty() ? null : value;
  }

  public List<String> all(String name) {
    return parameters.getAll(name);
  }

  public @Nullable Long number(String name) {
    String value = text(name);
    if (value != null && !value.matches("\\d{1,18}")) {
      throw ApiException.badRequest(name + " must be a whole number, not " + Spelling.quote(value));
    }
    return value == null ? null : Long.valueOf(value);
  }

  /** One of the choices, of which the first is the default. */
  public String choice(String name, String... choices) {
    String value = text(name);
    if (value != null && !List.of(choices).contains(value)) {
      throw ApiException.badRequest(
          name + ": " + Spelling.unknown("value", value, List.of(choices)));
    }
    return value == null ? choices[0] : value;
  }

  public boolean flag(String name) {
    return choice(name, "false", "true").equals("true");
  }

  /** The page size in {@code limit}. */
  public int limit() {
    Long asked = number("limit");
    if (asked != null && (asked < 1 || asked > MOST_LIMIT)) {
      throw ApiException.badRequest("limit must be from 1 to " + MOST_LIMIT + ", not " + asked);
    }
    return asked == null ? DEFAULT_LIMIT : asked.intValue();
  }

  /** Lets a handler take a {@link Query} as an argument. */
  @Singleton
  static final class QueryBinder implements TypedRequestArgumentBinder<Query> {
    @Override
    public Argument<Query> argumentType() {
      return Argument.of(Query.class);
    }

    @Override
    public BindingResult<Query> bind(
        ArgumentConversionContext<Query> context, HttpRequest<?> request) {
      Optional<Query> query = Optional.of(of(request));
      return () -> query;
    }
  }
}
