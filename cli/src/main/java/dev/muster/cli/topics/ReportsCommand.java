package dev.muster.cli.topics;

import dev.muster.cli.connection.Stack;
import dev.muster.cli.connection.StackCommand;
import dev.muster.cli.output.Exit;
import dev.muster.cli.tasks.ReportView;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.ErasedRecords;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.schemas.wire.BadRecordException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** {@code muster reports}. Reading a failed task's report is no failure of the command. */
@Command(name = "reports", description = "Print reports: those so far, or new ones as they come.")
public final class ReportsCommand extends StackCommand {
  @Mixin private Reading reading;

  @Option(names = "--children", description = "Include the reports of child tasks.")
  private boolean children;

  @Option(names = "--run", paramLabel = "RUN", description = "Only this run's reports.")
  private @Nullable String run;

  private boolean printedAny;

  @Override
  protected int run(Stack stack) {
    reading.check(null);
    Connection connection = stack.connection();
    ErasedRecords erased = ErasedRecords.read(connection);
    try (var reader = new TopicReader(connection, Topic.REPORTS)) {
      reading.each(reader, null, output, record -> print(connection, erased, record));
    }
    if (!printedAny) {
      output.line("No reports.");
    }
    return Exit.OK;
  }

  private void print(
      Connection connection, ErasedRecords erased, ConsumerRecord<String, byte[]> record) {
    if (run != null && !run.equals(record.key())) {
      return;
    }
    try {
      Report report = connection.decode(Topic.REPORTS, record);
      if ((children || report.getParentId() == null) && !erased.covers(report)) {
        new ReportView(output).print(report);
        printedAny = true;
      }
    } catch (BadRecordException e) {
      output.note("Offset " + record.offset() + " holds no report: " + e.getMessage());
    }
  }
}
