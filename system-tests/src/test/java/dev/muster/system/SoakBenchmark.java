package dev.muster.system;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.muster.client.Artifacts;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.Executors;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * What tasks cost in disk and memory. Each has a goal of 1,000 bytes, and a model's reply of 500.
 */
class SoakBenchmark {
  private static final int SECONDS = Integer.getInteger("soak.seconds", 260);
  private static final int RATE = Integer.getInteger("soak.rate", 50);
  private static final int TASKS = Integer.getInteger("soak.tasks", 5_000);
  private static final int SAMPLE_SECONDS = 10;
  private static final double MB = 1e6;
  private static final String REPLY =
      """
      {"id":"1","model":"m","choices":[{"index":0,"finish_reason":"stop","message":{"role":"assistant","content":"%s"}}],
       "usage":{"prompt_tokens":400,"completion_tokens":120,"total_tokens":520}}""";

  private record Sample(
      long topics, long changelogs, long stores, long artifacts, long heap, long resident) {
    long disk() {
      return topics + changelogs + stores + artifacts;
    }
  }

  private final Random random = new Random(1);
  private HttpServer model;
  private int published;
  @TempDir Path folder;

  @BeforeEach
  void startModel() throws IOException {
    model = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 256);
    model.setExecutor(Executors.newVirtualThreadPerTaskExecutor());
    model.createContext("/", this::answer);
    model.start();
  }

  @AfterEach
  void stopModel() {
    model.stop(0);
  }

  /** Each second also brings a batch of one row, which names an artifact of 50,000 bytes. */
  @Test
  void diskAndMemoryLevelOffUnderAShortRetention() throws Exception {
    writeProject("1m");
    List<Sample> samples = new ArrayList<>();
    try (var cluster = Cluster.start(folder);
        var producer = cluster.connection().producer()) {
      Connection connection = cluster.connection();
      Artifacts artifacts = Artifacts.at(cluster.server(), null);
      System.out.println("seconds  topics  changelogs  stores  artifacts  heap  resident (MB)");
      Instant began = Instant.now();
      for (int second = 1; second <= SECONDS; second++) {
        var requests = new ArrayList<>(requests(RATE - 2));
        requests.add(batch(artifacts.put(words(50_000).getBytes(UTF_8))));
        requests.forEach(r -> producer.send(connection.record(Topic.REQUESTS, r.getTaskId(), r)));
        if (second % SAMPLE_SECONDS == 0) {
          samples.add(sample(cluster, connection, second));
        }
        Thread.sleep(Duration.between(Instant.now(), began.plusSeconds(second)));
      }
      Patience.until(
          "every task has ended",
          () -> cluster.get("overview").at("/totals/reports").asInt() == SECONDS * RATE);
      assertThat(cluster.read(Topic.REPORTS)).map(Report::getStatus).containsOnly(Status.SUCCEEDED);
    }
    double filling = (samples.get(5).disk() - samples.get(1).disk()) / 40.0;
    double atTheEnd = growth(samples, Sample::disk);
    print("disk grew %.0f KB/s at first, and %.0f KB/s at the end", filling / 1e3, atTheEnd / 1e3);
    print("live heap grew %.0f KB/s at the end", growth(samples, Sample::heap) / 1e3);
    assertThat(atTheEnd).isLessThan(filling / 5);
    assertThat(growth(samples, Sample::heap) * 60).isLessThan(samples.getLast().heap() / 10.0);
  }

  @Test
  void bytesForEachTaskAndMemoryForEachProcess() throws Exception {
    writeProject("30d");
    try (var fleet = Fleet.start(folder, 1)) {
      fleet.applyTopics();
      List<String> services =
          List.of("scheduler", "journal", "ledger", "memory", "index", "gateway");
      services.forEach(service -> fleet.serve(service, service));
      fleet.worker("worker");
      fleet.awaitReady();
      Connection connection = fleet.connection();
      Map<String, Long> before = Footprint.topics(connection);
      Map<String, Long> idleHeap = new HashMap<>();
      for (Node node : fleet.nodes()) {
        idleHeap.put(node.name(), Footprint.liveHeap(node.process()));
      }
      try (var producer = connection.producer()) {
        requests(TASKS)
            .forEach(r -> producer.send(connection.record(Topic.REQUESTS, r.getTaskId(), r)));
      }
      for (int tenth = 1; tenth <= 10; tenth++) {
        int ended = TASKS * tenth / 10;
        Patience.until(
            ended + " tasks have ended",
            () -> fleet.get("overview").at("/totals/reports").asInt() >= ended);
      }
      assertThat(fleet.read(Topic.REPORTS)).map(Report::getStatus).containsOnly(Status.SUCCEEDED);
      for (Node node : fleet.nodes().subList(2, fleet.nodes().size())) {
        print(
            "process %-9s %4.0f MB resident; live heap %.0f MB, and %.0f MB at the start",
            node.name(),
            Footprint.resident(node.process()) / MB,
            Footprint.liveHeap(node.process()) / MB,
            idleHeap.get(node.name()) / MB);
      }
      services.forEach(service -> fleet.node(service).stop());
      Footprint.topics(connection)
          .forEach(
              (topic, size) ->
                  print(
                      "topic %-36s %6d bytes a task",
                      topic, (size - before.getOrDefault(topic, 0L)) / TASKS));
      for (Changelog log : Changelog.values()) {
        String name = log.name().toLowerCase(Locale.ROOT);
        print(
            "store %-9s %6d bytes a task in its changelog once compacted, %6d in its folder",
            name,
            Footprint.store(connection, log) / TASKS,
            Footprint.files(fleet.node(name).data().resolve("state").toFile()) / TASKS);
      }
    }
  }

  /** Bytes a second, from the mean of the last minute but one to that of the last. */
  private static double growth(List<Sample> samples, ToLongFunction<Sample> measure) {
    int minute = 60 / SAMPLE_SECONDS;
    List<Sample> newestFirst = samples.reversed();
    long last = newestFirst.stream().limit(minute).mapToLong(measure).sum();
    long earlier = newestFirst.stream().skip(minute).limit(minute).mapToLong(measure).sum();
    return (last - earlier) / (double) minute / 60;
  }

  private static Sample sample(Cluster cluster, Connection connection, int second)
      throws Exception {
    Map<Boolean, Long> topics =
        Footprint.topics(connection).entrySet().stream()
            .collect(
                Collectors.partitioningBy(
                    topic -> topic.getKey().endsWith("-changelog"),
                    Collectors.summingLong(Map.Entry::getValue)));
    var sample =
        new Sample(
            topics.get(false),
            topics.get(true),
            Footprint.files(cluster.data().resolve("state").toFile()),
            Footprint.files(cluster.data().resolve("artifacts").toFile()),
            Footprint.liveHeap(cluster.dev()),
            Footprint.resident(cluster.dev()));
    print(
        "%7d %7.1f %11.1f %7.1f %10.1f %5.0f %9.0f",
        second,
        sample.topics() / MB,
        sample.changelogs() / MB,
        sample.stores() / MB,
        sample.artifacts() / MB,
        sample.heap() / MB,
        sample.resident() / MB);
    return sample;
  }

  private void writeProject(String retention) {
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        retention: %s
        limits: {slots: 64}
        models:
          default: {provider: openai, name: m, base_url: "http://127.0.0.1:%d/v1"}
        agents:
          answer: {kind: model, instructions: Answer.}
          price: {kind: command, command: [echo, '{"price": 12}'], effect: none}
        """
            .formatted(retention, model.getAddress().getPort()));
  }

  private List<TaskRequest> requests(int count) {
    return IntStream.range(0, count)
        .mapToObj(each -> request("answer").setGoal(words(1_000)).build())
        .toList();
  }

  private TaskRequest batch(String artifact) {
    String input =
        """
        {"rows": [{"file": "%s"}], "key": ["file"], "required": ["price"], "each": {"agent": "price"}}""";
    return request("muster.batch").setGoal("Price it.").setInput(input.formatted(artifact)).build();
  }

  private TaskRequest.Builder request(String agent) {
    return TaskRequest.newBuilder().setTaskId("soak-" + published++).setAgent(agent);
  }

  /** Made-up words, from a vocabulary of 10,000. */
  private String words(int length) {
    var text = new StringBuilder();
    while (text.length() < length) {
      text.append(Integer.toString(100_000 + 7_919 * random.nextInt(10_000), 36)).append(' ');
    }
    return text.substring(0, length);
  }

  private void answer(HttpExchange exchange) throws IOException {
    try (exchange) {
      exchange.getRequestBody().transferTo(OutputStream.nullOutputStream());
      byte[] body = REPLY.formatted(words(500)).getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", "application/json");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    }
  }

  private static void print(String format, Object... values) {
    System.out.println(String.format(Locale.ROOT, format, values));
  }
}
