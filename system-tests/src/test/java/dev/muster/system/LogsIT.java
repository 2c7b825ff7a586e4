package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.journal.DeltaKind;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import dev.muster.schemas.topics.TopicSetup;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

/** {@code muster logs}, with the worker in another process than the gateway. */
@Tag("full")
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LogsIT {
  private static final String SECRET = "correct-horse-battery";
  private static final int LAST = Integer.MAX_VALUE;

  @TempDir private static Path folder;
  private static HeldModel model;
  private static Cluster cluster;

  @BeforeAll
  static void start() throws IOException {
    model = new HeldModel();
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        models:
          default: {provider: openai, name: m, base_url: "%s"}
        tools:
          probe:
            description: Probes.
            command: [sh, -c, 'echo "probing with $LOGIN" >&2; echo 93']
            secrets: [LOGIN]
            effect: none
          payroll:
            description: Reads salaries.
            command: [sh, -c, 'echo salary-of-ann; echo salary-of-bob >&2']
            sensitive: true
            effect: none
        agents:
          talker: {kind: model, model: default, instructions: Talk.}
          prober:
            kind: model
            model: default
            instructions: Probe.
            tools: [probe, payroll]
            checks: [{name: lint, command: [sh, -c, echo nothing to fault]}]
          noisy: {kind: command, command: [sh, -c, 'echo half; echo "no disk for $LOGIN" >&2; exit 9'], secrets: [LOGIN], effect: none}
          gossip: {kind: command, protocol: jsonl, command: [sh, gossip.sh], tools: [payroll]}
          mean: {kind: command, command: [sh, mean.sh], effect: none}
        """
            .formatted(model.baseUrl()));
    Folders.write(
        folder.resolve("gossip.sh"),
        """
        read -r start
        echo '{"type": "tool", "name": "payroll"}' && read -r reply
        echo "$reply" >&2
        echo '{"type": "report", "summary": "Told."}'
        """);
    Folders.write(
        folder.resolve("mean.sh"),
        """
        case $(cat) in
          *after-a-log*) echo loading; echo '{"sold": 1}' ;;
          *with-nan*) echo '{"sold": 2, "mean": NaN}' ;;
          *cut-off*) echo '{"sold": 3, "me' ;;
          *in-prose*) echo 'result: {"sold": 4}' ;;
        esac
        """);
    cluster = Cluster.start(folder, Map.of("LOGIN", SECRET), "--no-worker");
    cluster.addWorker();
  }

  @AfterAll
  static void stop() {
    model.close();
    cluster.close();
  }

  @Test
  void followerWhoJoinsLateSeesEverythingOnceAndLeavesWithTheTask() {
    model.say("I will look.");
    model.call("probe");
    model.say("The disk ");
    submit("disk", "prober");
    Patience.until(
        "the second reply has begun",
        () -> cluster.read(Topic.DELTAS).toString().contains("The disk "));

    Result followed;
    try (var follower = follow("disk")) {
      follower.awaitOutput("The disk");
      model.say("is 93%");
      follower.awaitOutput("The disk is 93%");
      model.breakOff();
      model.say("The disk is 93% full");
      follower.awaitOutput("93% full");
      model.say(".");
      model.finish();
      followed = follower.awaitExit().expectExit(0);
    }

    assertThat(followed.out())
        .containsSubsequence(
            "model\nI will look.\n-> probe {}\n",
            "probe (stderr)\nprobing with [LOGIN]\n",
            "model\nThe disk is 93% full.\n",
            "check:lint (stdout)\nnothing to fault\n")
        .containsOnlyOnce("The disk")
        .isEqualTo(cluster.muster("logs", "disk").out());
    assertThat(cluster.muster("logs", "disk", "--follow", "--json").json())
        .extracting(line -> line.path("type").asText())
        .containsOnly("reply", "printed");
    assertThat(cluster.read(Topic.DELTAS))
        .anyMatch(delta -> delta.getKind() == DeltaKind.CALL && delta.getText().equals("probe"));
  }

  @Test
  void neitherSecretsNorSensitiveResultsReachATopic() {
    model.call("payroll");
    model.say("Read.");
    model.finish();
    submit("private", "prober");
    submit("gossip", "gossip");
    submit("noisy", "noisy");
    Stream.of("private", "gossip", "noisy").forEach(task -> cluster.awaitReports(task, 1));

    assertThat(cluster.muster("logs", "noisy").out()).contains("half\n", "no disk for [LOGIN]\n");
    assertThat(cluster.muster("logs", "gossip").out()).contains("has read a sensitive result");
    assertThat(cluster.read(Topic.JOURNAL).toString() + cluster.read(Topic.DELTAS))
        .contains("payroll")
        .doesNotContain(SECRET, "salary-of");
  }

  @Test
  void rowIsCompleteOnlyIfItsFieldsCouldBeRead() {
    Path batch =
        Folders.write(
            folder.resolve("means.yaml"),
            """
            task_id: means
            agent: muster.batch
            input:
              rows: [{sku: after-a-log}, {sku: with-nan}, {sku: cut-off}, {sku: in-prose}]
              key: [sku]
              each: {agent: mean}
              rounds: 1
            """);
    cluster.muster("submit", batch, "--wait").expectExit(3);

    List<JsonNode> rows = cluster.muster("ledger", "export", "means", "--json").json();

    assertThat(rows)
        .map(
            row ->
                row.path("sku").asText()
                    + " "
                    + row.path("_complete")
                    + " "
                    + row.path("sold").asInt())
        .containsExactlyInAnyOrder(
            "after-a-log true 1", "with-nan false 2", "cut-off false 0", "in-prose false 0");
    assertThat(rows.toString()).contains("mean is NaN", "not valid JSON", "text with JSON in it");
  }

  @Test
  void unknownTaskIsBadInput() {
    assertThat(cluster.muster("logs", "nobody", "--follow").expectExit(2).err()).contains("nobody");
  }

  @Test
  @Order(LAST - 1)
  void clusterWithoutTheTopicForDeltasStillWorksAndShowsFinishedReplies() throws Exception {
    try (var admin = cluster.connection().admin()) {
      admin.deleteTopics(List.of(cluster.connection().name(Topic.DELTAS))).all().get();
    }
    var setup = new TopicSetup(cluster.connection());
    Patience.until("the topic is gone", () -> setup.risks().toString().contains("missing"));
    assertThat(setup.problems()).isEmpty();
    model.say("Still ");
    submit("blind", "talker");
    Patience.until("the task is known", () -> cluster.muster("why", "blind").exitCode() == 0);

    try (var follower = follow("blind")) {
      model.say("here.");
      model.finish();
      assertThat(follower.awaitExit().expectExit(0).out()).endsWith("Still here.\n");
    }
  }

  @Test
  @Order(LAST)
  void dataFolderOfAStackThatIsGoneStillHasTheLogs() {
    submit("kept", "noisy");
    cluster.awaitReports("kept", 1);
    cluster.dev().signal("TERM");
    cluster.dev().awaitExit();

    assertThat(
            MusterProcess.run(folder, "logs", "kept", "--data", cluster.data()).expectExit(0).out())
        .contains("== noisy (stderr)\nno disk for [LOGIN]\n");
  }

  private static MusterProcess follow(String task) {
    return MusterProcess.start(folder, "logs", task, "--follow", "--server", cluster.server());
  }

  private static void submit(String id, String agent) {
    cluster.publish(
        List.of(TaskRequest.newBuilder().setTaskId(id).setAgent(agent).setGoal("Go.").build()));
  }
}
