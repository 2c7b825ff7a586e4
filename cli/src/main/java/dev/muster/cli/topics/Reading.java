package dev.muster.cli.topics;

import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Output;
import dev.muster.schemas.topics.TopicReader;
import java.time.Duration;
import java.time.Instant;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a command that prints a topic begins, and whether it waits for more. */
final class Reading {
  private static final Duration POLL = Duration.ofMillis(200);

  @Option(names = "--follow", description = "Wait for new records, and skip the earlier ones.")
  private boolean follow;

  @Option(names = "--from-start", description = "Begin at the oldest record, even with --follow.")
  private boolean fromStart;

  @Option(
      names = "--since",
      paramLabel = "TIME",
      converter = Since.class,
      description = "Begin at a time (2026-01-31T09:00:00Z) or an age (10m).")
  private @Nullable Instant since;

  /** Refuses two places to begin. {@code offset} is the command's own option, if it has one. */
  void check(@Nullable Long offset) {
    if (fromStart && since != null) {
      throw CliException.badInput("Give either --from-start or --since, not both.");
    }
    if (offset != null && (fromStart || since != null)) {
      throw CliException.badInput("Give only one of --from-start, --offset and --since.");
    }
  }

  /** Reads to the topic's present end, or with --follow for as long as anyone listens. */
  void each(
      TopicReader reader,
      @Nullable Long offset,
      Output output,
      Consumer<ConsumerRecord<String, byte[]>> print) {
    if (since != null) {
      reader.seek(since);
    } else if (fromStart || offset != null || !follow) {
      reader.seek(Objects.requireNonNullElse(offset, 0L));
    }
    while ((follow || !reader.isCaughtUp()) && !output.isClosed()) {
      reader.poll(POLL).forEach(print);
    }
  }
}
