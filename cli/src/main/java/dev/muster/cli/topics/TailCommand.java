package dev.muster.cli.topics;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import dev.muster.stack.UserTopic;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster tail}. */
@Command(name = "tail", description = "Print any topic's committed records, decoded.")
public final class TailCommand extends StackCommand {
  private static final Duration PATIENCE = Duration.ofSeconds(20);

  @Parameters(
      paramLabel = "TOPIC",
      description = "One of Muster's, such as decisions, or one of your own.")
  private String name;

  @Mixin private Reading reading;

  @Option(
      names = "--offset",
      paramLabel = "N",
      description = "Begin at this offset of each partition.")
  private @Nullable Long offset;

  @Option(names = "--key", paramLabel = "KEY", description = "Only records with this key.")
  private @Nullable String key;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "For a topic of your own: json (the default), text or registry.")
  private @Nullable String format;

  @Override
  protected int run(Stack stack) {
    reading.check(offset);
    if (offset != null && offset < 0) {
      throw CliException.badInput("--offset must be 0 or more.");
    }
    Connection connection = stack.connection();
    Optional<Topic<?>> own =
        Topic.all().stream()
            .filter(
                each ->
                    format == null && List.of(each.name(), connection.name(each)).contains(name))
            .findAny();
    if (own.isPresent()) {
      tail(new TopicReader(connection, own.get()), record -> read(connection, own.get(), record));
    } else {
      requireExists(connection, name);
      var topic = new UserTopic(connection, name, Objects.requireNonNullElse(format, "json"));
      tail(topic.reader(), topic::read);
    }
    return Exit.OK;
  }

  static void requireExists(Connection connection, String name) {
    try (var consumer = connection.consumer()) {
      Set<String> known = new TreeSet<>(consumer.listTopics(PATIENCE).keySet());
      if (!known.contains(name)) {
        known.removeIf(
            each -> each.startsWith("_") || each.startsWith(connection.namespace().qualify("")));
        Topic.all().forEach(each -> known.add(each.name()));
        throw CliException.badInput(Spelling.unknown("topic", name, known));
      }
    }
  }

  private void tail(TopicReader reader, Function<ConsumerRecord<String, byte[]>, ObjectNode> read) {
    try (reader) {
      reading.each(reader, offset, output, record -> print(record, read.apply(record)));
    }
  }

  private static ObjectNode read(
      Connection connection, Topic<?> topic, ConsumerRecord<String, byte[]> record) {
    ObjectNode content = Api.body().put("key", record.key());
    try {
      return content.set("value", PlainJson.toTree(connection.decode(topic, record)));
    } catch (BadRecordException | InvalidInputException e) {
      return content.put("error", e.getMessage()).put("bytes", record.value());
    }
  }

  private void print(ConsumerRecord<String, byte[]> record, ObjectNode content) {
    String shownKey = CellText.of(content.path("key"));
    if (key != null && !key.equals(shownKey)) {
      return;
    }
    Instant time = Instant.ofEpochMilli(record.timestamp());
    output.json(
        Api.body()
            .put("topic", record.topic())
            .put("partition", record.partition())
            .put("offset", record.offset())
            .put("time", time.toString())
            .setAll(content));
    String shown =
        content.has("error")
            ? "undecodable: " + content.get("error").asText()
            : content.get("value").toString();
    output.line(
        Tone.QUIET,
        "%d:%d %s %s"
            .formatted(
                record.partition(), record.offset(), time, shownKey.isEmpty() ? "-" : shownKey),
        "  " + SafeText.line(shown));
  }
}
