package dev.muster.cli.tasks;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.cli.output.CliException;
import dev.muster.cli.output.Exit;
import dev.muster.cli.output.Output;
import dev.muster.cli.output.SafeText;
import dev.muster.cli.output.Tone;
import dev.muster.cli.output.Words;
import dev.muster.client.Internal;
import dev.muster.client.MusterClient;
import dev.muster.schemas.admission.Event;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.rows.CellText;
import dev.muster.schemas.task.Rejection;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import dev.muster.stack.LocalStack;
import dev.muster.stack.TopicTriggers;
import dev.muster.stack.UserTopic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.ProducerRecord;

/**
 * {@code muster run} on a project with triggers: publishes its sample records, waits until the
 * triggers have caught up, and prints what came of them.
 */
public final class SampleRun {
  private static final String SUFFIX = ".jsonl";
  private static final Duration POLL = Duration.ofMillis(200);

  private final TopicTriggers triggers;
  private final Map<String, Path> files = new LinkedHashMap<>();
  private final Output output;
  private int exitCode = Exit.OK;

  /** Finds the file {@code TOPIC.jsonl} of each source that has one. */
  public SampleRun(Path folder, TopicTriggers triggers, Output output) {
    this.triggers = triggers;
    this.output = output;
    for (String topic : triggers.sourceNames()) {
      if (Files.exists(folder.resolve(topic + SUFFIX))) {
        files.put(topic, folder.resolve(topic + SUFFIX));
      }
    }
    if (files.isEmpty()) {
      throw CliException.badInput(
          "%s has neither task.yaml nor records for a trigger, in %s. 'muster dev' keeps triggers running."
              .formatted(folder, triggers.sourceNames().getFirst() + SUFFIX));
    }
  }

  /** Returns the exit code. */
  public int run(LocalStack stack) throws IOException, InterruptedException {
    Connection connection = stack.connection();
    Map<UserTopic, List<ProducerRecord<byte[], byte[]>>> samples = new LinkedHashMap<>();
    for (Map.Entry<String, Path> file : files.entrySet()) {
      UserTopic source = triggers.source(file.getKey(), connection);
      samples.put(source, RecordFile.read(file.getValue(), source));
    }
    Path note = stack.data().root().resolve(connection.namespace().qualify("samples-since"));
    if (Files.exists(note)) {
      output.note("Carrying on with the records of an interrupted run.");
    } else {
      Path draft =
          Files.writeString(note.resolveSibling("samples-since.new"), Instant.now().toString());
      Files.move(draft, note, StandardCopyOption.ATOMIC_MOVE);
    }
    Instant since = Instant.parse(Files.readString(note));
    var progress = new Progress(output, Stack.own(stack), Set.of());
    try (MusterClient client = Internal.connect(connection)) {
      Internal.followDecisions(client, event -> follow(event, progress));
      triggers.start(stack);
      samples.forEach((source, records) -> publish(source, records, since));
      Set<String> told = new TreeSet<>();
      while (!triggers.haveCaughtUp(stack)) {
        progress.show();
        triggers.problems(stack).stream().filter(told::add).forEach(output::note);
        Thread.sleep(POLL);
      }
    }
    print(connection, since);
    Files.delete(note);
    return exitCode;
  }

  private static void follow(Event event, Progress progress) {
    String task = event.getTaskId();
    if (task != null && event.getTrigger() != null) {
      if (event.getBody() instanceof Report report) {
        progress.end(task, report.getStatus());
      } else {
        progress.begin(task);
      }
    }
    progress.add(event);
  }

  private void publish(
      UserTopic topic, List<ProducerRecord<byte[], byte[]>> records, Instant since) {
    List<ConsumerRecord<String, byte[]>> published = new ArrayList<>();
    each(topic.reader(), since, published::add);
    if (published.isEmpty()) {
      topic.publishAtOnce(records);
      output.note(
          "Published " + Words.count(records.size(), "record") + " to " + topic.name() + ".");
    }
  }

  private void print(Connection connection, Instant since) {
    for (UserTopic sink : triggers.sinks(connection)) {
      output.line(Tone.HEADING, sink.name(), "");
      each(sink.reader(), since, record -> print(sink.name(), sink.read(record)));
    }
    each(
        new TopicReader(connection, Topic.REPORTS),
        since,
        record -> print(connection.decode(Topic.REPORTS, record)));
    each(
        new TopicReader(connection, Topic.REJECTIONS),
        since,
        record -> print(connection.decode(Topic.REJECTIONS, record)));
  }

  private void print(String topic, ObjectNode record) {
    output.json(Api.body().put("topic", topic).setAll(record));
    output.line(
        Tone.QUIET,
        record.hasNonNull("key") ? CellText.of(record.get("key")) : "-",
        "  " + SafeText.line(record.path("value").toString()));
  }

  private void print(Report report) {
    if (report.getParentId() == null) {
      exitCode = Exit.worse(exitCode, ReportView.exitCode(report));
      if (report.getStatus() != Status.SUCCEEDED || triggers.hasNoSink(report)) {
        new ReportView(output).print(report);
      }
    }
  }

  private void print(Rejection rejection) {
    exitCode = Exit.worse(exitCode, Exit.FAILED);
    output.json(PlainJson.toTree(rejection));
    output.line(
        Tone.BAD,
        "REJECTED",
        "  %s, offset %d: %s"
            .formatted(rejection.getTopic(), rejection.getOffset(), rejection.getMessage()));
  }

  private static void each(
      TopicReader reader, Instant since, Consumer<ConsumerRecord<String, byte[]>> action) {
    try (reader) {
      reader.seek(since);
      while (!reader.isCaughtUp()) {
        reader.poll(POLL).forEach(action);
      }
    }
  }
}
