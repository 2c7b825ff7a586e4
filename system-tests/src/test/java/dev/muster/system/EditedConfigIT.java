package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.UUID;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Edits of muster.yaml under a running stack, which began without the file. */
@Tag("full")
class EditedConfigIT {
  private static final String SAYING =
      """
      agents:
        a: {kind: command, command: [echo, %s], effect: none}
        b: {kind: command, command: [echo, same], effect: none}
      """;

  /** An agent that waits for a file, and then calls a server's tool in a lane. */
  private static final String ASKING =
      """
      lanes: {%s: {concurrency: 1}}
      mcp_servers:
        desk: {command: [./desk.sh, %1$s], defaults: {effect: none, lane: %1$s}}
      agents:
        asker: {kind: command, protocol: jsonl, command: [./asker.sh], tools: [desk], description: %s}
      """;

  @TempDir static Path folder;
  private static Cluster cluster;

  @BeforeAll
  static void start() {
    Folders.write(
        folder.resolve("desk.sh"),
        """
        #!/bin/sh
        echo $$ >> "$1.pids"
        while read -r line; do
          id=$(echo "$line" | sed -n 's/.*"id":\\([0-9]*\\).*/\\1/p')
          case $line in
            *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{"tools":{}}}' ;;
            *tools/list*) result='{"tools":[{"name":"who"}]}' ;;
            *tools/call*) result='{"structuredContent":{"desk":"'$1'"}}' ;;
            *) continue ;;
          esac
          echo '{"jsonrpc":"2.0","id":'$id',"result":'$result'}'
        done
        """);
    Folders.write(
        folder.resolve("asker.sh"),
        """
        #!/bin/sh
        read -r start
        touch "$MUSTER_TASK_ID.began"
        until [ -e "$MUSTER_TASK_ID.go" ] || [ ! -e asker.sh ]; do sleep 0.1; done
        echo '{"type": "tool", "name": "desk__who", "arguments": {}}'
        read -r result
        echo '{"type": "report", "summary": "Asked.", "output": '"$result"'}'
        """);
    cluster = Cluster.start(folder);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  /** Returns what the process said of the edit. */
  private static String edit(MusterProcess process, String file, String yaml) {
    int before = process.output().length();
    Folders.write(folder.resolve(file), yaml);
    Patience.until("it is judged", () -> process.output().substring(before).contains("edit"));
    return process.output().substring(before);
  }

  private static void edit(String yaml) {
    assertThat(edit(cluster.dev(), "muster.yaml", yaml)).contains("Took up");
  }

  private static Report run(String agent) {
    String id = UUID.randomUUID().toString();
    Folders.write(folder.resolve(id + ".go"), "");
    cluster.publish(List.of(Scripts.task(id, id, agent)));
    return cluster.awaitReports(id, 1).getFirst();
  }

  private static JsonNode warnings() throws IOException {
    return Node.warningsAt(cluster.server());
  }

  @Test
  void anEditedAgentGetsAnotherVersionAndABadEditChangesNothing() throws IOException {
    edit(SAYING.formatted("one"));
    Report first = run("a");
    String other = run("b").getAgentVersion();
    edit(SAYING.formatted("two"));
    Report second = run("a");

    assertThat(second.getOutput()).isEqualTo("\"two\"");
    assertThat(second.getAgentVersion()).isNotNull().isNotEqualTo(first.getAgentVersion());
    assertThat(run("b").getAgentVersion()).isEqualTo(other);

    String bad = "limits: {slots: 1}\n" + SAYING.formatted("three") + "  c: {kind: comand}\n";
    String where = "muster.yaml, line 5: agents.c.kind: unknown value 'comand'";
    assertThat(edit(cluster.dev(), "muster.yaml", bad)).contains(where);
    assertThat(warnings()).singleElement().asString().contains(where);
    assertThat(Folders.read(cluster.data().resolve("logs/muster.log"))).contains(where);
    assertThat(run("a").getAgentVersion()).isEqualTo(second.getAgentVersion());
    assertThat(cluster.get("limits").findPath("slots").asInt()).isEqualTo(8);

    edit(SAYING.formatted("three"));
    assertThat(warnings()).isEmpty();
  }

  @Test
  void aRunningAttemptKeepsItsServerAndLaneWhichEndAfterIt() {
    edit(ASKING.formatted("old", "first"));
    cluster.publish(List.of(Scripts.task("slow", "slow", "asker")));
    Patience.until("it runs", () -> folder.resolve("slow.began").toFile().exists());
    edit(ASKING.formatted("new", "first"));
    assertThat(run("asker").getOutput()).contains("\"desk\":\"new\"");

    Folders.write(folder.resolve("slow.go"), "");
    Report slow = cluster.awaitReports("slow", 1).getFirst();
    assertThat(slow.getOutput()).contains("\"desk\":\"old\"");
    assertThat(slow.getAttempt()).isEqualTo(1);
    long server = Long.parseLong(Folders.lines(folder.resolve("old.pids")).getFirst());
    Patience.until("its server ends", () -> ProcessHandle.of(server).isEmpty());
    Patience.until("its lane is gone", () -> !cluster.get("limits").toString().contains("\"old\""));

    edit(ASKING.formatted("new", "second"));
    assertThat(run("asker").getOutput()).contains("\"desk\":\"new\"");
    assertThat(Folders.lines(folder.resolve("new.pids"))).as("starts of that server").hasSize(1);
  }

  @Test
  void limitsRetentionAndTriggersFollowTheFile() {
    edit(
        SAYING.formatted("tick")
            + """
            limits: {slots: 5}
            retention: 40d
            triggers:
              news: {topic: edited.news, from: earliest, task: {agent: a, goal: Read it.}}
            """);
    try (var producer = cluster.connection().producer()) {
      producer.send(new ProducerRecord<>("edited.news", new byte[] {'1'}));
    }

    assertThat(cluster.get("limits").findPath("slots").asInt()).isEqualTo(5);
    assertThat(cluster.get("limits").findPath("retention_ms").asLong()).isEqualTo(3_456_000_000L);
    Patience.until(
        "the new trigger's task succeeds",
        () ->
            cluster.read(Topic.REPORTS).stream()
                .filter(report -> report.getStatus() == Status.SUCCEEDED)
                .anyMatch(report -> "news".equals(report.getLabels().get("muster.trigger"))));
  }

  @Test
  void aWorkerFollowsItsFileAndNamesWhatItCannotTakeUp() {
    String far = "agents: {far: {kind: command, command: [echo, %s], effect: none}}\n";
    Folders.write(folder.resolve("far.yaml"), far.formatted("one"));
    try (var worker =
        MusterProcess.start(folder, "worker", "--config=far.yaml", "--server", cluster.server())) {
      worker.awaitOutput("is ready");
      assertThat(edit(worker, "far.yaml", far.formatted("two") + "limits: {slots: 2}"))
          .contains("Took up", "does not apply: limits");
      assertThat(edit(worker, "far.yaml", far.formatted("three") + "kafka: {namespace: other}"))
          .contains("line 2: kafka: cannot change while this process runs");

      assertThat(run("far").getOutput()).isEqualTo("\"two\"");
    }
  }
}
