package dev.muster.worker.command;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.config.ConfigFile;
import dev.muster.runtime.attempt.LocalBackend;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.runtime.step.Workspace;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.task.Turn;
import dev.muster.worker.catalog.Catalog;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ServedTurnsTest {
  private static final String CONFIG =
      """
      tools:
        pay: {description: Pay., command: [cat], input: {type: object}}
      agents:
        mine:
          kind: command
          command: [sh, -c, "cat; test $MUSTER_ATTEMPT = 2 || exit 75"]
          effect: none
          tools: [pay]
      """;

  @Test
  void aRerunGetsTheSameTurnsThoughOneHasExpired(@TempDir Path folder) {
    var turns = new ArrayList<Turn>();
    turns.add(
        Turn.newBuilder()
            .setNumber(1)
            .setTaskId("first")
            .setAgent("mine")
            .setGoal("Hello.")
            .setStatus(Status.SUCCEEDED)
            .setReason(Reason.REPORTED)
            .setSummary("Hi.")
            .build());
    var backend =
        new LocalBackend() {
          @Override
          public List<Turn> turns() {
            return turns;
          }
        };
    TaskRequest request =
        TaskRequest.newBuilder()
            .setTaskId("t")
            .setAgent("mine")
            .setGoal("Go on.")
            .setConversation("c")
            .build();
    try (var catalog =
        Catalog.open(
            ConfigFile.parse(CONFIG.getBytes(UTF_8), folder.resolve("muster.yaml"), Map.of()))) {
      var run =
          new LocalRun(
              LocalRun.dispatch(request),
              new WorkerResources(
                  catalog.agents(), new MemoryArtifacts(), Workspace.unnamed(folder)),
              backend);
      assertThat(run.attempt().getOutcome()).isInstanceOf(Failure.class);
      turns.clear();

      assertThat(PlainJson.parse(run.report().getOutput()).at("/turns/0/goal").asText())
          .isEqualTo("Hello.");
    }
  }
}
