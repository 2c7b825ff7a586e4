package dev.muster.system;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.Main;
import dev.muster.cli.connection.Stack;
import dev.muster.infra.Ports;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicReader;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecord;

/**
 * A {@code muster dev} process on a folder that holds a muster.yaml, and the workers that a test
 * adds to it. Starting one takes seconds, so share it among the tests of a class.
 */
final class Cluster implements AutoCloseable {
  private final Path folder;
  private final Map<String, String> environment;
  private final List<Object> devCommand;
  private final URI server;
  private final List<MusterProcess> processes = new ArrayList<>();
  private MusterProcess dev;

  private Cluster(Path folder, Map<String, String> environment, String... devOptions) {
    this.folder = folder;
    this.environment = environment;
    int port = Ports.claim(0);
    server = URI.create("http://" + Ports.LOOPBACK + ":" + port);
    devCommand =
        new ArrayList<>(List.of("dev", "--port", port, "--kafka-port", Ports.freeOtherThan(port)));
    devCommand.addAll(List.of(devOptions));
  }

  /**
   * Returns once the stack is ready. It has a worker unless the options say {@code --no-worker}.
   */
  static Cluster start(Path folder, String... devOptions) {
    return start(folder, Map.of(), devOptions);
  }

  static Cluster start(Path folder, Map<String, String> environment, String... devOptions) {
    var cluster = new Cluster(folder, environment, devOptions);
    try {
      cluster.restart();
      return cluster;
    } catch (RuntimeException | AssertionError e) {
      cluster.close();
      throw e;
    }
  }

  /** Starts {@code dev} again, on the same folder and ports, after {@link #dev()} has ended. */
  void restart() {
    dev = launch(devCommand.toArray());
  }

  MusterProcess dev() {
    return dev;
  }

  /** Starts a worker process on the folder's muster.yaml, and returns once it has joined. */
  MusterProcess addWorker() {
    return launch("worker", "--config", "muster.yaml", "--server", server);
  }

  URI server() {
    return server;
  }

  Path data() {
    return folder.resolve(".muster");
  }

  Connection connection() {
    return Stack.at(server).connection();
  }

  /** Reads a route under {@code /api/v1/}. */
  JsonNode get(String path) {
    return Stack.at(server).api().get(path);
  }

  /** Runs a command against this stack, in the test's own JVM. Give files by absolute path. */
  Result muster(Object... args) {
    return inThisJvm(Stream.concat(Stream.of(args), Stream.of("--server", server)));
  }

  static Result inThisJvm(Stream<?> args) {
    var out = new StringWriter();
    var err = new StringWriter();
    String[] words = args.map(Object::toString).toArray(String[]::new);
    int exitCode = Main.run(new PrintWriter(out, true), new PrintWriter(err, true), words);
    return new Result(exitCode, out.toString(), err.toString());
  }

  /** Publishes requests as any Kafka client would. */
  void publish(Collection<TaskRequest> requests) {
    Connection connection = connection();
    try (var producer = connection.producer()) {
      requests.forEach(
          request ->
              producer.send(connection.record(Topic.REQUESTS, request.getTaskId(), request)));
    }
  }

  /** Every committed value of a topic so far. */
  <V extends SpecificRecord> List<V> read(Topic<V> topic) {
    return read(connection(), topic);
  }

  static <V extends SpecificRecord> List<V> read(Connection connection, Topic<V> topic) {
    var values = new ArrayList<V>();
    try (var reader = new TopicReader(connection, topic)) {
      reader.seek(0);
      while (!reader.isCaughtUp()) {
        reader
            .poll(Duration.ofMillis(100))
            .forEach(record -> values.add(connection.decode(topic, record)));
      }
    }
    return values;
  }

  /** Waits until no task of a run is unfinished, and returns all that the run has on the topic. */
  List<Report> awaitReports(String runId, int atLeast) {
    Patience.until(
        atLeast + " tasks of " + runId + " have ended",
        () ->
            Stack.at(server)
                .api()
                .find("runs/" + runId)
                .filter(
                    run -> run.path("tasks").asInt() >= atLeast && run.path("live").asInt() == 0)
                .isPresent());
    Patience.until("their reports can be read", () -> reports(runId).size() >= atLeast);
    return reports(runId);
  }

  List<Report> reports(String runId) {
    return read(Topic.REPORTS).stream().filter(report -> report.getRunId().equals(runId)).toList();
  }

  @Override
  public void close() {
    processes.reversed().forEach(MusterProcess::kill);
  }

  private MusterProcess launch(Object... args) {
    var process = MusterProcess.start(folder, environment, args);
    processes.add(process);
    process.awaitOutput("is ready");
    return process;
  }
}
