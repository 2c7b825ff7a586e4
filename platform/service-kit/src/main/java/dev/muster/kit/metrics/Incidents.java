package dev.muster.kit.metrics;

import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What one part of this process has survived, and a person must hear of. Each incident is logged
 * and counted, and the latest of each kind shows in {@code /health} until the process ends.
 */
public final class Incidents {
  /** The names are labels of a metric. */
  public enum Kind {
    BROKEN_INVARIANT,
    INPUT_LOST,
    UNREADABLE_INPUT,
    INCOMPLETE_SCHEMA
  }

  private record Latest(String message, Instant at, long count) {}

  private static final Logger LOG = LoggerFactory.getLogger(Incidents.class);

  private final String part;
  private final Map<Kind, Latest> latest = new EnumMap<>(Kind.class);

  public Incidents(String part) {
    this.part = part;
  }

  /** The message is shown without a token, so details belong in the cause, which is only logged. */
  public synchronized void report(Kind kind, String message, @Nullable Throwable cause) {
    LOG.error("{}: {}", part, message, cause);
    Latest before = latest.get(kind);
    Instant now = Instant.now().truncatedTo(ChronoUnit.SECONDS);
    latest.put(kind, new Latest(message, now, before == null ? 1 : before.count() + 1));
  }

  /** Says that the offsets from {@code next} up to a partition's {@code start} were never read. */
  public void reportLoss(String partition, long next, long start) {
    String message =
        "offsets " + next + " to " + (start - 1) + " of " + partition + " were deleted unread";
    report(Kind.INPUT_LOST, message + ", so any records there are lost", null);
  }

  public synchronized List<String> warnings() {
    return latest.values().stream().map(each -> each.message() + " (" + each.at() + ")").toList();
  }

  public synchronized void measure(Metrics metrics) {
    for (Kind kind : Kind.values()) {
      Latest known = latest.get(kind);
      String[] labels = {"part", part, "kind", kind.name().toLowerCase(Locale.ROOT)};
      double count = known == null ? 0 : (double) known.count();
      metrics.counter("incidents", "Faults that this process has survived", count, labels);
    }
  }
}
