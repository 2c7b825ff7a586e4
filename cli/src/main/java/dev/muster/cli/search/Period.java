package dev.muster.cli.search;

import dev.muster.cli.topics.Since;
import dev.muster.schemas.common.Urls;
import java.time.Instant;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that name a span of time. */
final class Period {
  @Option(
      names = "--since",
      paramLabel = "WHEN",
      converter = Since.class,
      description =
          "From this age, day or time on, such as 12h, 2026-01-31 or 2026-01-31T09:00:00Z.")
  private @Nullable Instant since;

  @Option(
      names = "--until",
      paramLabel = "WHEN",
      converter = Since.class,
      description = "Before this age, day or time.")
  private @Nullable Instant until;

  String addTo(String path) {
    return Urls.with(path, "since", since, "until", until);
  }
}
