package dev.muster.system;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Api;
import dev.muster.cli.connection.Stack;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Connection;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.common.TopicPartition;

/**
 * The requester and the operator of a chaos run: half of its tasks in trees, half in batches. Each
 * batch is run again later, whether or not it has ended.
 */
final class ChaosLoad implements AutoCloseable {
  private static final int TREE_TASKS = 2 * (1 + ChaosAgents.CLERKS);
  private static final int TREES = 4;
  static final int ROWS = TREES * TREE_TASKS - 1;

  private final Path folder;
  private final Fleet fleet;
  private final Connection connection;
  private final Api api;
  private final Producer<String, byte[]> producer;
  private final List<TaskRequest> acknowledged = new CopyOnWriteArrayList<>();
  private final List<String> ledgers = new ArrayList<>();
  private final List<String> notYetRerun = new ArrayList<>();
  private int tasks;
  private int reconciled;

  ChaosLoad(Path folder, Fleet fleet) {
    this.folder = folder;
    this.fleet = fleet;
    this.connection = fleet.connection();
    this.api = Stack.at(fleet.gateway().url()).api();
    this.producer = connection.producer();
  }

  static void project(Path folder) throws IOException {
    PluginJar.write(folder.resolve("agents.jar"), ChaosAgents.class);
    Folders.write(folder.resolve(ChaosAgents.PAID), "");
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        version: 1
        plugins: [agents.jar]
        limits: {slots: %d, per_run: %d, attempts: 10}
        worker: {capacity: 20}
        agents:
          echo: {kind: java, class: dev.muster.system.ChaosAgents$Echo}
          clerk: {kind: java, class: dev.muster.system.ChaosAgents$Clerk, tools: [pay]}
          lead:
            kind: java
            class: dev.muster.system.ChaosAgents$Lead
            delegates: [lead, clerk]
            grants: [pay]
        """
                .formatted(Evidence.SLOTS, Evidence.SLOTS_PER_RUN)
            + ChaosRecords.TRIGGERS);
  }

  /** Its budget leaves the deepest clerks one try each, so that a fault can exhaust it. */
  static TaskRequest tree(String id) {
    return request(
        """
        {"task_id": "%s", "agent": "lead", "goal": "Pay.", "input": 1, "budget": {"tokens": 2000},
         "tables": [{"name": "payments", "key": ["task"], "columns": [{"name": "task"}]}]}"""
            .formatted(id));
  }

  /** Its two rounds leave a quarter of the rows paid and unfinished, for a rerun to finish. */
  static TaskRequest batch(String id, String ledger) {
    return request(
        """
        {"task_id": "%s", "agent": "muster.batch", "goal": "Pay.", "budget": {"tokens": %d},
         "input": {"rows": %s, "key": ["n"], "required": ["task"], "concurrency": 16, "rounds": 2,
                   "ledger": "%s", "reuse": true,
                   "each": {"agent": "clerk", "budget": {"tokens": 200}}}}"""
            .formatted(
                id,
                (ROWS + 4) * ChaosAgents.TOKENS,
                IntStream.range(0, ROWS).boxed().toList(),
                ledger));
  }

  /** Publishes until that many tasks, children included, have been asked for. It does not wait. */
  void growTo(int total) {
    rerunBatches();
    while (tasks < total) {
      for (int tree = 0; tree < TREES; tree++) {
        publish(tree("tree-" + tasks), TREE_TASKS);
      }
      String id = "batch-" + tasks;
      publish(batch(id, id), ROWS + 1);
      notYetRerun.add(id);
    }
  }

  private void rerunBatches() {
    notYetRerun.forEach(ledger -> publish(batch("rerun-of-" + ledger, ledger), 0));
    notYetRerun.clear();
  }

  int payments() {
    return Folders.lines(folder.resolve(ChaosAgents.PAID)).size();
  }

  int reconciled() {
    return reconciled;
  }

  /** Waits for every run to end. Meanwhile it settles unknown outcomes, as a person would. */
  void finish() {
    awaitRuns();
    rerunBatches();
    awaitRuns();
  }

  private void awaitRuns() {
    producer.flush();
    for (TaskRequest root : acknowledged) {
      Patience.until(
          root.getTaskId() + " has ended",
          () -> {
            if (hasEnded(root.getTaskId())) {
              return true;
            }
            api.get("unknown-outcomes").path("calls").forEach(this::reconcile);
            return false;
          });
    }
  }

  Evidence evidence(Evidence.Relayed relayed) {
    Set<String> rows = new HashSet<>();
    for (String ledger : ledgers) {
      if (api.find("ledgers/" + ledger).isPresent()) {
        api.pages("ledgers/" + ledger + "/rows", "rows")
            .forEach(row -> rows.add(ledger + " " + row.findPath("task").asText()));
      }
    }
    Map<String, List<String>> notes =
        Stream.of(ChaosAgents.PAID, ChaosAgents.ROWS_PAID, ChaosAgents.SPENT, ChaosAgents.WRITTEN)
            .collect(
                Collectors.toMap(Function.identity(), file -> Folders.lines(folder.resolve(file))));
    return new Evidence(
        acknowledged,
        fleet.read(Topic.DECISIONS),
        fleet.read(Topic.REPORTS),
        reportsWritten(),
        notes,
        relayed,
        rows);
  }

  @Override
  public void close() {
    producer.close();
  }

  private List<Report> reportsWritten() {
    List<Report> reports = new ArrayList<>();
    try (var consumer = connection.consumer(Map.of("isolation.level", "read_uncommitted"))) {
      var partitions =
          consumer.partitionsFor(connection.name(Topic.REPORTS)).stream()
              .map(each -> new TopicPartition(each.topic(), each.partition()))
              .toList();
      consumer.assign(partitions);
      var ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        consumer
            .poll(Duration.ofMillis(100))
            .forEach(record -> reports.add(connection.decode(Topic.REPORTS, record)));
      }
    }
    return reports;
  }

  private boolean hasEnded(String run) {
    return api.find("runs/" + run)
        .filter(state -> state.path("tasks").asInt() > 0 && state.path("live").asInt() == 0)
        .isPresent();
  }

  private void reconcile(JsonNode call) {
    String task = call.at("/ask/ref/task_id").asText();
    boolean paid = Folders.lines(folder.resolve(ChaosAgents.PAID)).contains(task);
    Result result = fleet.muster("reconcile", task, paid ? "--happened=null" : "--not-happened");
    // The task's own status check may have settled the call since it was listed.
    if (!result.err().contains("has no call whose outcome is unknown")) {
      result.expectExit(0);
      reconciled++;
    }
  }

  private void publish(TaskRequest request, int size) {
    tasks += size;
    ledgers.add(request.getTaskId());
    producer.send(
        connection.record(Topic.REQUESTS, request.getTaskId(), request),
        (place, failure) -> {
          if (failure == null) {
            acknowledged.add(request);
          }
        });
  }

  private static TaskRequest request(String json) {
    return PlainJson.fromTree(PlainJson.parse(json), TaskRequest.class);
  }
}
