package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/**
 * A caller that keeps a few trees of {@link ChaosAgents} under way through the gateway. As a real
 * one would, it sends a request again until it is taken.
 */
final class SteadyLoad implements AutoCloseable {
  private static final int PAYMENTS_PER_TREE = 2 * ChaosAgents.CLERKS;
  private static final int TREES_UNDER_WAY = 3;

  private final Path folder;
  private final Fleet fleet;
  private final List<TaskRequest> taken = new CopyOnWriteArrayList<>();
  private final List<String> refusals = new CopyOnWriteArrayList<>();
  private final ScheduledExecutorService caller = Executors.newSingleThreadScheduledExecutor();
  private volatile ApiClient api;

  SteadyLoad(Path folder, Fleet fleet, String token) {
    this.folder = folder;
    this.fleet = fleet;
    use(token);
    var unused = caller.scheduleWithFixedDelay(this::topUp, 0, 500, TimeUnit.MILLISECONDS);
  }

  /** Writes a project that every release can read. Its last section is {@code agents}. */
  static void project(Path folder) throws IOException {
    PluginJar.write(folder.resolve("agents.jar"), ChaosAgents.class);
    Folders.write(folder.resolve(ChaosAgents.PAID), "");
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        plugins: [agents.jar]
        agents:
          clerk: {kind: java, class: dev.muster.system.ChaosAgents$Clerk, tools: [pay]}
          lead: {kind: java, class: dev.muster.system.ChaosAgents$Lead, delegates: [lead, clerk], grants: [pay]}
        """);
  }

  synchronized void use(String token) {
    api = ApiClient.at(fleet.gateway().url(), token, Patience.LIMIT);
  }

  private synchronized void topUp() {
    if (taken.size() - payments() / PAYMENTS_PER_TREE < TREES_UNDER_WAY) {
      send();
    }
  }

  /** False if no service was there to take it. */
  private boolean send() {
    TaskRequest tree = ChaosLoad.tree("tree-" + taken.size());
    // An earlier release refuses the keys that it does not know.
    ObjectNode body =
        PlainJson.toTree(tree).retain("task_id", "agent", "goal", "input", "budget", "tables");
    try {
      ApiClient.JsonReply reply = api.call("POST", "tasks", body);
      if (reply.status() < 300) {
        return taken.add(tree);
      }
      if (reply.status() < 500) {
        refusals.add(reply.text());
      }
      return false;
    } catch (IOException restarting) {
      return false;
    }
  }

  private int payments() {
    return Folders.lines(folder.resolve(ChaosAgents.PAID)).size();
  }

  /** Waits until work has gone through every part as it now is. */
  void awaitProgress() {
    int goal = payments() + PAYMENTS_PER_TREE * (TREES_UNDER_WAY + 1);
    Patience.until("the load goes on", () -> payments() >= goal || !refusals.isEmpty());
    assertThat(refusals).isEmpty();
  }

  /** Ends the load, and demands that every task succeeded, once, and that the audit passes. */
  List<Report> finish() throws IOException {
    caller.close();
    // The last request may have been taken without an answer.
    Patience.until("the last request is taken", this::send);
    for (TaskRequest tree : taken) {
      String id = tree.getTaskId();
      Patience.until(id + " has ended", () -> get("runs/" + id).path("live").asInt(1) == 0);
      assertThat(get("ledgers/" + id + "/rows").path("rows")).hasSize(PAYMENTS_PER_TREE);
    }
    List<Report> reports = fleet.read(Topic.REPORTS);
    assertThat(reports)
        .filteredOn(report -> report.getStatus() != Status.SUCCEEDED)
        .map(report -> report.getTaskId() + ": " + report.getSummary())
        .isEmpty();
    assertThat(reports)
        .map(Report::getTaskId)
        .doesNotHaveDuplicates()
        .filteredOn(id -> id.startsWith("tree-"))
        .hasSize(taken.size() * (2 + PAYMENTS_PER_TREE));
    assertThat(Folders.lines(folder.resolve(ChaosAgents.PAID)))
        .containsExactlyInAnyOrderElementsOf(
            reports.stream()
                .filter(report -> !report.getAgent().equals("lead"))
                .map(Report::getTaskId)
                .toList());
    assertThat(refusals).isEmpty();
    System.out.printf("%d tasks, %d payments%n", reports.size(), payments());
    fleet.muster("audit", "admission").expectExit(0);
    return reports;
  }

  JsonNode get(String path) throws IOException {
    return api.call("GET", path, null).json();
  }

  @Override
  public void close() {
    caller.shutdownNow();
  }
}
