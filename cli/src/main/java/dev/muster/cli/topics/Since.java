package dev.muster.cli.topics;

import dev.muster.schemas.common.Durations;
import dev.muster.schemas.common.InvalidInputException;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Reads a point in time: a timestamp with its zone, the start of a day in UTC, or how long ago. */
public final class Since implements ITypeConverter<Instant> {
  @Override
  public Instant convert(String text) {
    try {
      return text.contains("-")
          ? OffsetDateTime.parse(text.contains("T") ? text : text + "T00:00:00Z").toInstant()
          : Instant.now().minus(Durations.parse(text));
    } catch (DateTimeParseException | InvalidInputException e) {
      throw new TypeConversionException(
          "'" + text + "' is neither a time like 2026-01-31T09:00:00Z nor an age like 10m");
    }
  }
}
