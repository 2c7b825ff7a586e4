package dev.muster.cli.topics;

import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Words;
import dev.muster.cli.tasks.RecordFile;
import dev.muster.schemas.topics.Connection;
import dev.muster.stack.UserTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** {@code muster publish}. */
@Command(
    name = "publish",
    description = "Write records to a topic of your own, such as a trigger's.")
public final class PublishCommand extends StackCommand {
  @Parameters(index = "0", paramLabel = "TOPIC", description = "An existing topic.")
  private String name;

  @Parameters(
      index = "1",
      paramLabel = "FILE",
      description = "JSON Lines of value, and optionally key and headers; - reads stdin.")
  private Path file;

  @Option(
      names = "--format",
      paramLabel = "FORMAT",
      description = "json (the default), text, or registry for the subject's latest schema.")
  private String format = "json";

  @Override
  protected int run(Stack stack) throws IOException {
    Connection connection = stack.connection();
    if (name.startsWith(connection.namespace().qualify(""))) {
      throw CliException.badInput(name + " is Muster's own; 'muster submit' publishes tasks.");
    }
    var topic = new UserTopic(connection, name, format);
    // A producer would wait a minute for a topic that is not there.
    TailCommand.requireExists(connection, name);
    List<ProducerRecord<byte[], byte[]>> records = RecordFile.read(file, topic);
    topic.publish(records);
    output.line("Published " + Words.count(records.size(), "record") + " to " + name + ".");
    output.json(Api.body().put("topic", name).put("records", records.size()));
    return Exit.OK;
  }
}
