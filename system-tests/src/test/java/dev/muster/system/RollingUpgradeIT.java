package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.CleanupMode;
import org.junit.jupiter.api.io.TempDir;

/** The manual's steps for an upgrade, from release 0.1.0, while tasks with effects keep coming. */
@Tag("cluster")
class RollingUpgradeIT {
  private static final String RELEASE = System.getProperty("upgrade.from", "70eaa22");

  @TempDir(cleanup = CleanupMode.ON_SUCCESS)
  Path folder;

  @Test
  void everyTaskIsReportedOnceAndNoEffectIsRepeated() throws IOException {
    Path old = MusterProcess.CHECKOUT.resolve("target/releases/" + RELEASE + "/muster");
    assumeTrue(Files.exists(old), "First run .ci/build-release " + RELEASE);
    writeProject();
    try (Fleet fleet = Fleet.start(folder, 1)) {
      fleet.useRelease(old);
      fleet.command("admin", "topics", "apply").awaitExit().expectExit(0);
      fleet.serve("stores", "journal ledger memory");
      startSchedulers(fleet);
      fleet.serve("gateway", "gateway");
      fleet.awaitReady();
      Stream.of("old-0", "old-1").forEach(fleet::worker);
      fleet.awaitReady();

      try (var load = new SteadyLoad(folder, fleet, null)) {
        Object[] submit = {"submit", "halfway.yaml"};
        fleet.command("admin", submit).awaitExit().expectExit(0);
        Patience.until(
            "a task waits", () -> load.get("tasks/halfway").toString().contains("More?"));
        upgrade(fleet, load);
        fleet.muster("send", "halfway", "No.").expectExit(0);
        Patience.until("it ends", () -> load.get("runs/halfway").path("live").asInt(1) == 0);

        List<Report> reports = load.finish();
        assertThat(reports).as("from the old release").anyMatch(r -> r.getAgentVersion() == null);
        assertThat(reports)
            .filteredOn(report -> report.getTaskId().equals("halfway"))
            .singleElement()
            .matches(report -> report.getAgentVersion() != null, "ended by the new release");
      }
      assertThat(fleet.read(Topic.REJECTIONS)).isEmpty();
      for (String service :
          List.of("stores", "gateway", "scheduler-0", "scheduler-1", "triggers")) {
        assertThat(fleet.node(service).warnings()).as("the warnings of %s", service).isEmpty();
      }
    }
  }

  private static void upgrade(Fleet fleet, SteadyLoad load) {
    load.awaitProgress();
    fleet.useRelease(Fleet.CURRENT);
    fleet.applyTopics();
    load.awaitProgress();

    retire(fleet, "stores");
    fleet.serve("stores", "journal ledger memory index").awaitReady();
    load.awaitProgress();

    retire(fleet, "gateway");
    fleet.serve("gateway", "gateway").awaitReady();
    load.awaitProgress();

    retire(fleet, "scheduler-0", "scheduler-1");
    startSchedulers(fleet).forEach(Node::awaitReady);
    load.awaitProgress();

    retire(fleet, "old-0", "old-1");
    Stream.of("new-0", "new-1").map(fleet::worker).toList().forEach(Node::awaitReady);
    fleet.serve("triggers", "triggers", "--config", "muster.yaml").awaitReady();
    load.awaitProgress();
  }

  private static List<Node> startSchedulers(Fleet fleet) {
    return Stream.of("scheduler-0", "scheduler-1")
        .map(name -> fleet.serve(name, "scheduler", "--standbys", 1))
        .toList();
  }

  /** An old process must have come this far without meeting a record that it cannot read. */
  private static void retire(Fleet fleet, String... names) {
    List<Node> nodes = Stream.of(names).map(fleet::node).toList();
    for (Node node : nodes) {
      assertThat(node.process().isAlive())
          .as("%s runs: %s", node, node.process().output())
          .isTrue();
      String log = node.port() == 0 ? "worker-" + node.process().pid() : "muster";
      assertThat(Folders.lines(node.data().resolve("logs/" + log + ".log")))
          .as("the log of %s", node)
          .noneMatch(line -> line.matches("\\S+ ERROR .* d\\.m\\..*"));
    }
    nodes.forEach(node -> node.process().signal("TERM"));
    nodes.forEach(node -> node.process().awaitExit());
  }

  private void writeProject() throws IOException {
    SteadyLoad.project(folder);
    Path config = folder.resolve("muster.yaml");
    Folders.write(
        config,
        Folders.read(config)
            + "  asker: {kind: command, protocol: jsonl, command: [./asker.sh], tools: [pay]}\n");
    Folders.write(
        folder.resolve("asker.sh"),
        """
        #!/bin/sh
        read -r start
        echo '{"type": "tool", "name": "pay", "arguments": {}}'
        read -r paid
        echo '{"type": "ask", "question": "More?"}'
        read -r answer
        echo '{"type": "report", "summary": "Paid."}'
        """);
    Folders.write(folder.resolve("halfway.yaml"), "{task_id: halfway, agent: asker, goal: Pay.}");
  }
}
