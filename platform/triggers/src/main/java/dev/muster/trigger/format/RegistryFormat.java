package dev.muster.trigger.format;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.SchemaSource;
import dev.muster.schemas.registry.UnusableSchemaException;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.wire.AvroBinary;
import dev.muster.schemas.wire.BadRecordException;
import dev.muster.schemas.wire.SchemaId;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.DateTimeException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * One topic's records in Confluent's wire format, with a schema of any type. It throws {@link
 * InvalidInputException} for a record that is at fault, and {@link RegistryUnavailableException}
 * for one that has to wait. For one thread.
 */
public final class RegistryFormat {
  /** When a record has this header, its key's schema id is in it and the key has no prefix. */
  public static final String KEY_HEADER = "__key_schema_id";

  private static final Duration LATEST_KEPT = Duration.ofSeconds(10);

  /** A report's fields and then its source, so that a reader of reports can read it too. */
  private static final Schema REPORT_WITH_SOURCE = reportWithSource();

  private record Latest(int id, SchemaCodec codec, long askedAt) {}

  private final RegistryClient registry;
  private final String topic;
  private final Map<List<Object>, SchemaCodec> codecs = new HashMap<>();
  private @Nullable Latest latest;

  RegistryFormat(RegistryClient registry, String topic) {
    this.registry = registry;
    this.topic = topic;
  }

  JsonNode value(byte[] bytes, Headers headers) {
    return read(topic + "-value", headerOf(headers, SchemaId.HEADER), bytes);
  }

  /**
   * Empty for a key that the registry has no part in: most are plain, whatever their values are.
   */
  Optional<JsonNode> key(byte[] bytes, Headers headers) {
    byte[] header = headerOf(headers, KEY_HEADER);
    if (header != null) {
      return Optional.of(
          InvalidInputException.at("key", () -> read(topic + "-key", header, bytes)));
    }
    // A binary number begins with zeros too, and no schema has the id 0.
    if (bytes.length <= Integer.BYTES || bytes[0] != 0 || ByteBuffer.wrap(bytes).getInt(1) == 0) {
      return Optional.empty();
    }
    try {
      return Optional.of(read(topic + "-key", null, bytes));
    } catch (InvalidInputException plain) {
      return Optional.empty();
    }
  }

  /** Writes a report with its source, in Muster's own schema. */
  byte[] writeReport(JsonNode result) {
    int id = registry.idOf(topic + "-value", REPORT_WITH_SOURCE);
    byte[] report = AvroBinary.of(Report.class).write(PlainJson.fromReply(result, Report.class));
    try {
      Schema source = REPORT_WITH_SOURCE.getField("source").schema();
      return framed(id, report, JsonToAvro.write(source, result.path("source")));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Writes in the subject's latest schema. Until there is one, it throws and the value waits. */
  byte[] write(JsonNode value) {
    if (latest == null || System.nanoTime() - latest.askedAt() > LATEST_KEPT.toNanos()) {
      SchemaSource source = registry.latest(topic + "-value");
      latest = new Latest(source.id(), SchemaCodec.of(source), System.nanoTime());
    }
    try {
      return framed(latest.id(), latest.codec().write(value));
    } catch (IOException | IllegalArgumentException e) {
      throw new InvalidInputException(
          "it does not fit the latest schema of "
              + topic
              + "-value: "
              + Texts.brief(String.valueOf(e.getMessage())),
          e);
    }
  }

  private JsonNode read(String subject, byte @Nullable [] header, byte[] bytes) {
    try {
      byte[] named = header == null ? bytes : header;
      SchemaId id = SchemaId.read(named);
      ByteBuffer afterId = ByteBuffer.wrap(named).position(id.length());
      return codecs
          .computeIfAbsent(
              List.of(subject, id), absent -> SchemaCodec.of(id.lookUp(registry, subject)))
          .read(afterId, header == null ? afterId : ByteBuffer.wrap(bytes));
    } catch (BadRecordException | UnusableSchemaException e) {
      throw new InvalidInputException(String.valueOf(e.getMessage()), e);
    } catch (IOException | IllegalArgumentException | ArithmeticException | DateTimeException e) {
      throw new InvalidInputException("it cannot be read with its schema: " + e.getMessage(), e);
    }
  }

  private static byte[] framed(int id, byte[]... parts) {
    var bytes = new ByteArrayOutputStream();
    bytes.writeBytes(new SchemaId.Numbered(id).bytes());
    Stream.of(parts).forEach(bytes::writeBytes);
    return bytes.toByteArray();
  }

  /** The last header of that name. */
  public static byte @Nullable [] headerOf(Headers headers, String name) {
    Header header = headers.lastHeader(name);
    return header == null ? null : header.value();
  }

  private static Schema reportWithSource() {
    Schema report = Report.getClassSchema();
    List<Schema.Field> fields = new ArrayList<>();
    report.getFields().forEach(field -> fields.add(new Schema.Field(field, field.schema())));
    fields.add(
        new Schema.Field(
            "source",
            Schema.createUnion(Schema.create(Schema.Type.NULL), Origin.getClassSchema()),
            "The record that the task was made from, if it was.",
            Schema.Field.NULL_DEFAULT_VALUE));
    return Schema.createRecord(
        report.getName(), report.getDoc(), report.getNamespace(), false, fields);
  }
}
