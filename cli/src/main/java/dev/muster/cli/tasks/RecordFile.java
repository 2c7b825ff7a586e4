package dev.muster.cli.tasks;

import dev.muster.cli.output.CliException;
import dev.muster.config.yaml.BadLine;
import dev.muster.config.yaml.Document;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.stack.UserTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.clients.producer.ProducerRecord;

/** Records for a user's topic, as JSON Lines. A fault in one is found before any is published. */
public final class RecordFile {
  private RecordFile() {}

  public static List<ProducerRecord<byte[], byte[]>> read(Path file, UserTopic topic)
      throws IOException {
    List<ProducerRecord<byte[], byte[]>> records = new ArrayList<>();
    try {
      for (Document document : JsonDocuments.read(TaskFile.textOf(file))) {
        try {
          records.add(topic.record(document.value()));
        } catch (InvalidInputException e) {
          throw document.locate(String.valueOf(e.getMessage()));
        }
      }
    } catch (BadLine e) {
      throw CliException.badInput(e.describe(file.toString()) + "\nNothing was published.");
    }
    if (records.isEmpty()) {
      throw CliException.badInput(file + " holds no records.");
    }
    return records;
  }
}
