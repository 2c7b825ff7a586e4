package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Models that are down, and messages that come late, on a real stack. */
@Tag("full")
class OutagesIT {
  private static final String CONFIG =
      """
      limits: {slots: 2}
      lanes:
        spare: {concurrency: 1}
      models:
        default: {provider: openai, name: first, base_url: "%1$s"}
        covered: {provider: openai, name: first, base_url: "%1$s", fallback: [backup]}
        backup: {provider: openai, name: second, base_url: "%2$s", lane: spare}
        vanishing: {provider: openai, name: vanishing, base_url: "%3$s"}
        unknown: {provider: openai, name: unknown, base_url: "%3$s"}
      tools:
        pay: {description: Pays., command: [tee, -a, paid.json]}
      agents:
        alone: {kind: model, budget: {retries: 0}}
        covered: {kind: model, model: covered}
        vanishing: {kind: model, model: vanishing}
        unknown: {kind: model, model: unknown}
        payer: {kind: model, model: backup, tools: [pay]}
        deaf: {kind: command, command: [sh, -c, "touch began; until [ -e go ]; do sleep 0.1; done"], effect: none}
      """;
  private static final String DONE = "{report: {status: succeeded, summary: Done.}}";
  private static final AtomicBoolean UP = new AtomicBoolean(true);

  @TempDir static Path folder;
  private static DictatedModel first;
  private static DictatedModel second;
  private static DictatedModel vanishing;
  private static Cluster cluster;
  private static MusterProcess worker;

  @BeforeAll
  static void start() throws IOException {
    first = new DictatedModel(UP::get);
    second = new DictatedModel();
    vanishing = new DictatedModel();
    Folders.write(
        folder.resolve("muster.yaml"),
        CONFIG.formatted(first.baseUrl(), second.baseUrl(), vanishing.baseUrl()));
    cluster = Cluster.start(folder, "--no-worker");
    worker = cluster.addWorker();
  }

  @AfterAll
  static void auditAndStop() {
    try {
      cluster.muster("audit", "admission").expectExit(0);
    } finally {
      cluster.close();
      List.of(first, second, vanishing).forEach(DictatedModel::close);
    }
  }

  private static void submit(String id, String agent, String... calls) {
    String task =
        "{task_id: %s, agent: %s, goal: Work, input: {calls: [%s]}}"
            .formatted(id, agent, String.join(", ", calls));
    cluster.muster("submit", Folders.write(folder.resolve(id + ".yaml"), task)).expectExit(0);
  }

  private static Report report(String id) {
    return cluster.awaitReports(id, 1).getFirst();
  }

  private static void awaitWhy(String id, String text) {
    Patience.until(id + " says " + text, () -> cluster.muster("why", id).out().contains(text));
  }

  @Test
  void tasksWaitOrFallBackUntilTheModelIsBack() {
    UP.set(false);
    List<String> waiting = List.of("w1", "w2", "w3", "w4");
    waiting.forEach(id -> submit(id, "alone", DONE));
    waiting.forEach(id -> awaitWhy(id, "waits for model first"));
    assertThat(cluster.get("overview").path("outages").toString()).contains("first", "429");

    submit("during", "covered", DONE);
    assertThat(report("during").getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(cluster.muster("trace", "during").out()).contains("answered by second");
    cluster.muster("replay", "during").expectExit(0);

    UP.set(true);
    for (String id : waiting) {
      assertThat(report(id).getStatus()).isEqualTo(Status.SUCCEEDED);
      assertThat(report(id).getUsage().getTokens()).isEqualTo(DictatedModel.TOKENS_PER_ANSWER);
    }
    submit("after", "covered", DONE);
    report("after");
    assertThat(cluster.muster("trace", "after").out()).contains("answered by first");
  }

  @Test
  void aNewWorkerWaitsForAModelThatAnsweredTheOldOneButNotForAWrongAddress() {
    submit("before", "vanishing", DONE);
    assertThat(report("before").getStatus()).isEqualTo(Status.SUCCEEDED);
    vanishing.close();
    worker.signal("TERM");
    worker.awaitExit();
    worker = cluster.addWorker();

    submit("patient", "vanishing", DONE);
    submit("wrong", "unknown", DONE);
    assertThat(report("wrong").getStatus()).isEqualTo(Status.FAILED);
    assertThat(report("wrong").getAttempt()).isEqualTo(1);
    awaitWhy("patient", "waits for model vanishing");
    cluster.muster("stop", "patient").expectExit(0);
  }

  @Test
  void anApprovedCallWaitsForTheMessageAndIsNotAskedForTwice() {
    submit("payer", "payer", "{pay: {to: baker}}", "{pay: {to: baker}}", DONE);
    awaitWhy("payer", "approval");
    cluster.muster("send", "payer", "Check the sum.").expectExit(0);
    Patience.until(
        "the approver sees it",
        () -> cluster.muster("approvals").out().contains("unread message: Check the sum."));
    JsonNode approval = cluster.muster("approvals", "--json").json().getFirst();
    cluster.muster("approve", approval.path("id").asText()).expectExit(0);

    assertThat(report("payer").getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(Folders.read(folder.resolve("paid.json"))).containsOnlyOnce("baker");
    assertThat(cluster.muster("trace", "payer").out()).contains("since a message came");
    cluster.muster("replay", "payer").expectExit(0);
  }

  @Test
  void aCommandsReportNamesTheMessageThatItNeverGot() {
    submit("deaf", "deaf");
    Patience.until("it runs", () -> Files.exists(folder.resolve("began")));
    cluster.muster("send", "deaf", "Stop that.").expectExit(0);
    Folders.write(folder.resolve("go"), "");

    assertThat(report("deaf").getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report("deaf").getGaps()).map(Gap::getWhy).containsExactly("Stop that.");
  }
}
