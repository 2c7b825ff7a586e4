package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.schemas.routes.ApiClient;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Procedures of the operations guide, step by step, on a cluster that is in use. */
@Tag("cluster")
class ProceduresIT {
  private static final String OLD = "the-old-secret-0123";
  private static final String NEW = "the-new-secret-4567";

  @TempDir static Path folder;
  private static Fleet fleet;

  @BeforeAll
  static void start() throws IOException {
    SteadyLoad.project(folder);
    fleet = Fleet.start(folder, 1);
    fleet.applyTopics();
    use(OLD, OLD);
    fleet.serve("services", "scheduler journal ledger");
    fleet.serve("gateway", "gateway");
    fleet.worker("worker");
    fleet.awaitReady();
  }

  @AfterAll
  static void stop() {
    fleet.close();
  }

  private static void use(String sent, String... accepted) {
    String tokens = "app:submit,read:" + String.join(" app:submit,read:", accepted);
    fleet.use(role -> List.of(), Map.of("MUSTER_TOKEN", sent, "MUSTER_TOKENS", tokens));
  }

  private static void restartServices(SteadyLoad load) {
    fleet.node("services").stop();
    fleet.serve("services", "scheduler journal ledger").awaitReady();
    load.awaitProgress();
    fleet.node("gateway").stop();
    fleet.serve("gateway", "gateway").awaitReady();
    load.awaitProgress();
  }

  @Test
  void aTokenIsReplacedUnderLoadAndNoTaskFails() throws IOException {
    try (var load = new SteadyLoad(folder, fleet, OLD)) {
      load.awaitProgress();
      use(OLD, OLD, NEW);
      restartServices(load);

      use(NEW, OLD, NEW);
      load.use(NEW);
      fleet.worker("successor").awaitReady();
      fleet.node("worker").stop();

      use(NEW, NEW);
      restartServices(load);
      load.finish();
    }
    for (String service : List.of("services", "gateway")) {
      ApiClient stale = ApiClient.at(fleet.node(service).url(), OLD, Patience.LIMIT);
      assertThat(stale.call("GET", "limits", null).status()).isEqualTo(401);
    }
  }

  @Test
  void aSecondNamespaceRunsBesideTheFirstAndSharesNothing(@TempDir Path other) {
    Scripts.writeTo(other);
    Path task =
        Folders.write(other.resolve("t.yaml"), "{task_id: tree-0, agent: brief, goal: Go.}");
    try (Fleet second = fleet.beside(other)) {
      second.use(role -> List.of("--namespace=muster-2"), Map.of());
      second.applyTopics();
      second.serve("second", "scheduler journal ledger memory index gateway");
      second.worker("worker");
      second.awaitReady();

      second.muster("submit", task, "--wait").expectExit(0);
      assertThat(second.read(Topic.REPORTS)).map(Report::getAgent).containsExactly("brief");
      assertThat(fleet.read(Topic.REPORTS)).map(Report::getAgent).doesNotContain("brief");
    }
  }
}
