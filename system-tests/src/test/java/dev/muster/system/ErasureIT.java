package dev.muster.system;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.Route;
import dev.muster.schemas.topics.Changelog;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.net.HttpURLConnection;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.utils.Utils;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Looks for a customer's secret in what every query answers, and in what every store holds. */
@Tag("full")
class ErasureIT {
  @TempDir private static Path folder;
  private static Cluster cluster;
  private static Customers customers;
  private static MusterProcess worker;

  @BeforeAll
  static void start() {
    Customers.writeProject(folder);
    cluster = Cluster.start(folder, "--no-worker");
    worker = cluster.addWorker();
    customers = new Customers(folder, cluster::muster);
    customers.serve("bob");
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void aUserLeavesEveryQueryAndStoreAndMayComeBack() throws IOException {
    customers.serve("ann");
    String approval = customers.approvalOf("ann");
    List<String> others = placesWith("secret-bob", "bob");
    assertThat(placesWith("secret-ann", "ann"))
        .contains(
            "reports",
            "events",
            "task events",
            "journal events",
            "trace",
            "logs",
            "approvals",
            "upload")
        .contains("tasks", "memory traces", "ledger conflicts", "ledger changes", "batch")
        .contains("artifacts", "SCHEDULER", "JOURNAL", "LEDGER", "MEMORY", "INDEX");
    Result preview = cluster.muster("erase", "--user", "ann@example.org", "--json").expectExit(2);
    assertThat(preview.out()).isEqualToIgnoringWhitespace("{\"tasks\":6,\"memories\":1}");

    JsonNode record =
        customers.muster("erase", "--user", "ann@example.org", "--yes", "--json").json().getFirst();

    assertGone("ann");
    assertThat(cluster.muster("approve", approval).err()).contains("no approval");
    assertThat(placesWith("secret-bob", "bob"))
        .containsAll(others.stream().filter(place -> !place.equals("ledger conflicts")).toList());
    assertThat(record.at("/removed/scheduler").asInt()).isEqualTo(6);
    assertThat(record.path("topics").findValuesAsText("topic"))
        .contains("muster.requests", "muster.admission", "muster.memory-state-changelog");
    assertThat(record.path("topics"))
        .allSatisfy(
            topic -> assertThat(Instant.parse(topic.path("gone_by").asText())).isInTheFuture());
    assertThat(customers.muster("erasures", "--user", "ann@example.org").out())
        .contains("local", "tasks: 6, journals: 6, ledger rows: 4, memories: 1");
    assertThat(cluster.read(Topic.ERASURES).toString()).doesNotContain("ann");
    assertThat(customers.muster("tail", "reports").out()).contains("secret-ann");

    customers.submit("ann", "clerk", "--wait");
    assertThat(customers.muster("reports", "--run", "ann-clerk", "--json").json()).hasSize(1);
    assertThat(shown("trace", "ann-clerk")).contains("secret-ann");
    assertThat(shown("ledger", "rows", "shared")).contains("secret-ann");
    customers.muster("erase", "--user", "ann@example.org", "--yes");
    assertThat(holding(stores(), "secret-ann")).isEmpty();
    customers.muster("audit", "admission");
  }

  @Test
  void anErasureOutlivesACrashAndNeitherARebuildNorAFrozenWorkerUndoesIt() throws IOException {
    customers.serve("cy");
    customers.submit("cy", "held", "--json");
    Patience.until("the task runs", () -> Files.exists(folder.resolve("held.started")));
    // The erasure cannot end before this worker's lease has.
    worker.signal("STOP");
    Stack.at(cluster.server()).api().send(Route.ERASE, Api.body().put("user", "cy@example.org"));
    cluster.dev().kill();
    Utils.delete(cluster.data().resolve("state").toFile());
    cluster.restart();

    Patience.until(
        "the erasure has finished by itself",
        () ->
            customers.muster("erasures", "--user", "cy@example.org", "--json").json().stream()
                .anyMatch(record -> record.hasNonNull("finished_at")));
    Folders.write(folder.resolve("held.go"), "");
    Patience.until("the lost attempt writes", () -> Files.exists(folder.resolve("held.late")));
    worker.signal("CONT");
    // It takes this task only after it has learnt of its eviction.
    customers.submit("di", "echo", "--wait");

    assertGone("cy");
    assertThat(holding(stores(), "secret-bob"))
        .contains("JOURNAL", "LEDGER", "MEMORY", "artifacts");
    customers.muster("audit", "admission");
  }

  private static void assertGone(String name) throws IOException {
    // The name is looked for first, because the recall among the queries leaves a trace under it.
    assertThat(holding(stores(), name + "@example")).isEmpty();
    assertThat(placesWith("secret-" + name, name)).isEmpty();
  }

  private static List<String> placesWith(String secret, String name) throws IOException {
    String user = name + "@example.org";
    String lead = name + "-clerk";
    Map<String, CompletableFuture<String>> streams =
        Map.of(
            "events", replay("events?after=-1"),
            "task events", replay("events?after=-1&task=" + lead),
            "journal events", replay("events/journal?after=-1&task=" + lead));
    Map<String, String> places = stores();
    places.put("reports", shown("reports", "--children"));
    places.put("ps", shown("ps", "--all") + shown("why", name + "-payer"));
    places.put("approvals", shown("approvals"));
    places.put("trace", shown("trace", lead) + shown("trace", name + "-held"));
    places.put("replay", shown("replay", lead));
    places.put("logs", shown("logs", lead) + shown("logs", name + "-held"));
    places.put("tasks", shown("tasks"));
    places.put("costs", shown("costs", "--by", "label.about"));
    places.put("memory", shown("memory", "recall", "word", "--user", user));
    places.put("memory traces", fetch("memory/traces?user=" + user));
    for (String query : List.of("rows", "changes", "conflicts")) {
      places.put("ledger " + query, shown("ledger", query, "shared"));
    }
    places.put("batch", shown("ledger", "changes", name + "-batch"));
    places.put("task", fetch("tasks/" + lead) + fetch("runs/" + lead + "/timeline"));
    places.put("upload", fetch(customers.upload(name)));
    streams.forEach((place, text) -> places.put(place, text.join()));
    return holding(places, secret);
  }

  private static List<String> holding(Map<String, String> places, String text) {
    return places.keySet().stream().filter(place -> places.get(place).contains(text)).toList();
  }

  /** A store holds the last value of each key in its changelog. */
  private static Map<String, String> stores() throws IOException {
    Map<String, String> stores = new TreeMap<>();
    Connection connection = cluster.connection();
    for (Changelog changelog : Changelog.values()) {
      stores.put(changelog.name(), lastValues(connection, changelog));
    }
    try (Stream<Path> files = Files.walk(cluster.data().resolve("artifacts"))) {
      stores.put(
          "artifacts", files.filter(Files::isRegularFile).map(Folders::read).toList().toString());
    }
    return stores;
  }

  private static String lastValues(Connection connection, Changelog changelog) {
    Map<String, String> values = new HashMap<>();
    try (var consumer = connection.consumer()) {
      List<TopicPartition> partitions =
          consumer.partitionsFor(changelog.topic(connection.namespace())).stream()
              .map(each -> new TopicPartition(each.topic(), each.partition()))
              .toList();
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        for (var record : consumer.poll(Duration.ofMillis(20))) {
          byte[] value = record.value();
          values.compute(
              record.partition() + record.key(),
              (key, old) -> value == null ? null : new String(value, ISO_8859_1));
        }
      }
    }
    return values.toString();
  }

  private static String shown(Object... args) {
    Result result = cluster.muster(Stream.concat(Stream.of(args), Stream.of("--json")).toArray());
    return result.out() + result.err();
  }

  private static String fetch(String path) throws IOException {
    var http =
        (HttpURLConnection) cluster.server().resolve("/api/v1/" + path).toURL().openConnection();
    try (InputStream body =
        http.getResponseCode() == 200 ? http.getInputStream() : http.getErrorStream()) {
      return new String(body.readAllBytes(), ISO_8859_1);
    }
  }

  /** A stream may take seconds to say that it has skipped to its end, so they run side by side. */
  private static CompletableFuture<String> replay(String path) {
    return CompletableFuture.supplyAsync(() -> replayed(path), Thread.ofVirtual()::start);
  }

  private static String replayed(String path) {
    var text = new StringBuilder();
    long liveFrom = Long.MAX_VALUE;
    long id = -1;
    try (BufferedReader lines = Stack.at(cluster.server()).api().events(path)) {
      for (String line = lines.readLine();
          !line.isEmpty() || id < liveFrom - 1;
          line = lines.readLine()) {
        text.append(line);
        if (line.startsWith("id: ")) {
          id = Long.parseLong(line.substring(4));
        } else if (line.startsWith("data: ") && liveFrom == Long.MAX_VALUE) {
          liveFrom = PlainJson.parse(line.substring(6)).path("live_from").asLong();
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
