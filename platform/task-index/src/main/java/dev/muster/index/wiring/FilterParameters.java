package dev.muster.index.wiring;

import dev.muster.index.store.Facet;
import dev.muster.index.store.TaskFilter;
import dev.muster.index.store.TimeSpan;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Status;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads a search's query parameters. A bad one is refused: left out, it would widen the search. */
final class FilterParameters {
  private static final String LIVE = "LIVE";
  private static final List<String> UNFINISHED = List.of("QUEUED", "RUNNING", "WAITING", "CLOSING");
  private static final List<String> STATES =
      Stream.concat(UNFINISHED.stream(), Stream.of("ENDED", LIVE)).toList();

  private final Function<String, List<String>> parameters;
  private final TaskFilter filter = new TaskFilter();

  private FilterParameters(Function<String, List<String>> parameters) {
    this.parameters = parameters;
  }

  static TaskFilter filter(Function<String, List<String>> parameters) {
    return new FilterParameters(parameters).read();
  }

  static TimeSpan span(Function<String, List<String>> parameters) {
    var given = new FilterParameters(parameters);
    var span =
        new TimeSpan(given.time("since", Long.MIN_VALUE), given.time("until", Long.MAX_VALUE));
    if (span.sinceMs() > span.untilMs()) {
      throw new InvalidInputException("since is later than until");
    }
    return span;
  }

  private TaskFilter read() {
    anyOf(Facet.AGENT, values("agent"));
    anyOf(Facet.RUN, values("run"));
    anyOf(Facet.KEY, values("key"));
    anyOf(Facet.CAUSE, values("cause"));
    anyOf(Facet.USER_HASH, values("user").stream().map(Hashes::sha256).toList());
    anyOf(Facet.STATUS, symbols("status", known(Status.values())).toList());
    anyOf(Facet.REASON, symbols("reason", known(Reason.values())).toList());
    anyOf(
        Facet.STATE,
        symbols("state", STATES)
            .flatMap(state -> state.equals(LIVE) ? UNFINISHED.stream() : Stream.of(state))
            .toList());
    for (String label : values("label")) {
      String[] parts = label.split("=", 2);
      if (parts.length < 2 || parts[0].isEmpty()) {
        throw new InvalidInputException("label: write NAME=VALUE, not " + Spelling.quote(label));
      }
      filter.label(parts[0], parts[1]);
    }
    values("text").forEach(filter::text);
    TimeSpan span = span(parameters);
    return span.equals(TimeSpan.ALWAYS) ? filter : filter.during(span);
  }

  private void anyOf(Facet facet, List<String> values) {
    if (!values.isEmpty()) {
      filter.anyOf(facet, values);
    }
  }

  private List<String> values(String name) {
    List<String> values = parameters.apply(name);
    if (values.contains("")) {
      throw new InvalidInputException(name + " is empty; give a value, or leave it out");
    }
    return values;
  }

  private Stream<String> symbols(String name, List<String> known) {
    return values(name).stream()
        .flatMap(value -> Stream.of(value.toUpperCase(Locale.ROOT).split(",", -1)))
        .map(
            symbol -> {
              if (!known.contains(symbol)) {
                throw new InvalidInputException(Spelling.unknown(name, symbol, known));
              }
              return symbol;
            });
  }

  private static List<String> known(Enum<?>[] symbols) {
    return Stream.of(symbols).map(Enum::name).filter(name -> !name.equals("UNKNOWN")).toList();
  }

  private long time(String name, long otherwise) {
    List<String> given = values(name);
    try {
      return switch (given.size()) {
        case 0 -> otherwise;
        case 1 -> OffsetDateTime.parse(given.getFirst()).toInstant().toEpochMilli();
        default -> throw new InvalidInputException(name + " is given more than once");
      };
    } catch (DateTimeException | ArithmeticException e) {
      throw new InvalidInputException(
          name
              + " must be a time like 2026-01-31T09:00:00Z, not "
              + Spelling.quote(given.getFirst()));
    }
  }
}
