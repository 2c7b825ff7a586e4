package dev.muster.trigger.format;

import java.math.BigDecimal;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.avro.Conversion;
import org.apache.avro.Conversions;
import org.apache.avro.Schema;
import org.apache.avro.data.TimeConversions;

/** One of Avro's logical types, between its stored form and the value that JSON shows. */
record AvroLogicalType<T>(Conversion<T> conversion, Function<String, T> parser) {
  private static final Map<String, AvroLogicalType<?>> BY_NAME =
      Stream.<AvroLogicalType<?>>of(
              new AvroLogicalType<>(new Conversions.DecimalConversion(), BigDecimal::new),
              new AvroLogicalType<>(new Conversions.UUIDConversion(), UUID::fromString),
              new AvroLogicalType<>(new TimeConversions.DateConversion(), LocalDate::parse),
              new AvroLogicalType<>(new TimeConversions.TimeMillisConversion(), LocalTime::parse),
              new AvroLogicalType<>(new TimeConversions.TimeMicrosConversion(), LocalTime::parse),
              new AvroLogicalType<>(
                  new TimeConversions.TimestampMillisConversion(), Instant::parse),
              new AvroLogicalType<>(
                  new TimeConversions.TimestampMicrosConversion(), Instant::parse),
              new AvroLogicalType<>(new TimeConversions.TimestampNanosConversion(), Instant::parse),
              new AvroLogicalType<>(
                  new TimeConversions.LocalTimestampMillisConversion(), LocalDateTime::parse),
              new AvroLogicalType<>(
                  new TimeConversions.LocalTimestampMicrosConversion(), LocalDateTime::parse),
              new AvroLogicalType<>(
                  new TimeConversions.LocalTimestampNanosConversion(), LocalDateTime::parse))
          .collect(Collectors.toMap(each -> each.conversion().getLogicalTypeName(), each -> each));

  /** Empty for a string, which is already what JSON shows, and for a type that is not known. */
  static Optional<AvroLogicalType<?>> of(Schema schema) {
    return Optional.ofNullable(schema.getLogicalType())
        .filter(type -> schema.getType() != Schema.Type.STRING)
        .map(type -> BY_NAME.get(type.getName()));
  }

  Object shown(Object stored, Schema schema) {
    return Conversions.convertToLogicalType(stored, schema, schema.getLogicalType(), conversion);
  }

  Object stored(String text, Schema schema) {
    return Conversions.convertToRawType(
        parser.apply(text), schema, schema.getLogicalType(), conversion);
  }
}
