package dev.muster.cli.bench;

import dev.muster.cli.output.CliException;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import org.apache.kafka.clients.producer.Producer;

/** A plain Kafka client: it publishes to {@code requests}, and waits for each report. */
public final class Load implements AutoCloseable {
  public static final int IN_FLIGHT = 256;

  /** A muster.yaml under which no limit holds the load back. */
  public static final String CONFIG =
      """
      version: 1
      limits: {slots: %d}
      agents:
        bench: {kind: java, class: %s}
      """
          .formatted(IN_FLIGHT, OneStep.class.getName());

  private static final String INPUT = '"' + "x".repeat(300) + '"';
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  private final Connection connection;
  private final TopicReader reports;
  private final Producer<String, byte[]> producer;
  private final String prefix = UUID.randomUUID().toString().substring(0, 8) + "-";
  private final Set<String> open = new HashSet<>();
  private long published;

  public Load(Connection connection) {
    this.connection = connection;
    this.reports = new TopicReader(connection, Topic.REPORTS);
    this.producer = connection.producer();
  }

  /** Keeps {@link #IN_FLIGHT} tasks open for so long, and then waits for the last of them. */
  public double tasksPerSecond(Duration duration) {
    long began = System.nanoTime();
    long before = published;
    while (System.nanoTime() - began < duration.toNanos()) {
      while (open.size() < IN_FLIGHT) {
        publish();
      }
      awaitSome();
    }
    while (!open.isEmpty()) {
      awaitSome();
    }
    return (published - before) * 1e9 / (System.nanoTime() - began);
  }

  /** Runs one task alone, and gives the time from its request to its report. */
  public Duration latency() {
    long began = System.nanoTime();
    publish();
    awaitSome();
    return Duration.ofNanos(System.nanoTime() - began);
  }

  public long tasks() {
    return published;
  }

  @Override
  public void close() {
    try (reports) {
      producer.close(Duration.ZERO);
    }
  }

  private void publish() {
    String id = prefix + published++;
    TaskRequest request =
        TaskRequest.newBuilder()
            .setTaskId(id)
            .setAgent("bench")
            .setGoal("Take one step.")
            .setInput(INPUT)
            .build();
    open.add(id);
    var unused = producer.send(connection.record(Topic.REQUESTS, id, request));
  }

  private void awaitSome() {
    int before = open.size();
    long began = System.nanoTime();
    while (open.size() == before) {
      if (System.nanoTime() - began > PATIENCE.toNanos()) {
        throw CliException.failed("No report has come for a minute; " + before + " are missing.");
      }
      reports.poll(PATIENCE).forEach(record -> settle(connection.decode(Topic.REPORTS, record)));
    }
  }

  private void settle(Report report) {
    if (open.remove(report.getTaskId()) && report.getStatus() != Status.SUCCEEDED) {
      throw CliException.failed(
          "The task " + report.getTaskId() + " failed: " + report.getSummary());
    }
  }
}
