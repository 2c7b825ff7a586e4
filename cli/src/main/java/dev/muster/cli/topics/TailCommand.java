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
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import java.time.Instant;
import java.util.Objects;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster tail}. */
@Command(name = "tail", description = "Print any topic's committed records, decoded.")
public final class TailCommand extends StackCommand {
  @Parameters(paramLabel = "TOPIC", description = "Such as decisions or muster.rejections.")
  private String name;

  @Mixin private Reading reading;

  @Option(
      names = "--offset",
      paramLabel = "N",
      description = "Begin at this offset of each partition.")
  private @Nullable Long offset;

  @Option(names = "--key", paramLabel = "KEY", description = "Only records with this key.")
  private @Nullable String key;

  @Override
  protected int run(Stack stack) {
    Topic<?> topic = Topic.named(name);
    reading.check(offset);
    if (offset != null && offset < 0) {
      throw CliException.badInput("--offset must be 0 or more.");
    }
    Connection connection = stack.connection();
    if (!name.equals(topic.name()) && !name.equals(connection.name(topic))) {
      throw CliException.badInput(name + " is not this namespace's; try " + connection.name(topic));
    }
    try (var reader = new TopicReader(connection, topic)) {
      reading.each(reader, offset, output, record -> print(connection, topic, record));
    }
    return Exit.OK;
  }

  private void print(Connection connection, Topic<?> topic, ConsumerRecord<String, byte[]> record) {
    if (key != null && !key.equals(record.key())) {
      return;
    }
    Instant time = Instant.ofEpochMilli(record.timestamp());
    ObjectNode line =
        Api.body()
            .put("topic", record.topic())
            .put("partition", record.partition())
            .put("offset", record.offset())
            .put("time", time.toString())
            .put("key", record.key());
    String shown;
    try {
      ObjectNode value = PlainJson.toTree(connection.decode(topic, record));
      line.set("value", value);
      shown = value.toString();
    } catch (BadRecordException | InvalidInputException e) {
      line.put("error", e.getMessage()).put("bytes", record.value());
      shown = "undecodable: " + e.getMessage();
    }
    output.json(line);
    output.line(
        Tone.QUIET,
        "%d:%d %s %s"
            .formatted(
                record.partition(), record.offset(), time, Objects.toString(record.key(), "-")),
        "  " + SafeText.line(shown));
  }
}
