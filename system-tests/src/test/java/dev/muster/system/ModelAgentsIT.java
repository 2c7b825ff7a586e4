package dev.muster.system;

import static java.awt.image.BufferedImage.TYPE_INT_RGB;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import javax.imageio.ImageIO;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Trees of model agents on a real stack with one slot, and the commands that look into them. */
@Tag("full")
class ModelAgentsIT {
  private static final String CONFIG =
      """
      limits: {slots: %d, descendants: 8}
      lanes:
        llm: {concurrency: 1}
      models:
        default: &model
          provider: openai
          name: dictated
          base_url: %s
          max_output_tokens: 200
          price: {input_per_mtok: 1, output_per_mtok: 10}
        rationed: {<<: *model, base_url: "%s", lane: llm}
        sighted: %s
      tools:
        probe: {description: Probes., command: [./probe.sh], effect: none}
        pay: {description: Pays., command: [tee, -a, paid.json]}
      agents:
        lead: {kind: model, delegates: [lead, helper], grants: [probe, pay]}
        helper: {kind: model, tools: [probe, pay], ask: true, ledger: true}
        rationed: {kind: model, model: rationed}
        viewer: {kind: model, model: sighted, tools: [probe, pay], findings: true, output_schema: {type: object, required: [pictures]}}
      """;

  private static final String PROBE =
      """
      #!/bin/sh
      echo "$MUSTER_TASK_ID" >> probed
      while [ -e hold ]; do sleep 0.1; done
      echo '"the disk is full"'
      """;

  private static final String DONE = "{report: {status: succeeded, summary: Done.}}";

  /** Answers two requests, sends the third away for a second, and notes who comes back early. */
  private static final class Ration {
    private long closedUntil = System.nanoTime();
    private int requests;
    private int early;

    synchronized boolean admits() {
      early += System.nanoTime() - closedUntil < 0 ? 1 : 0;
      boolean admitted = ++requests % 3 != 0;
      closedUntil = admitted ? closedUntil : System.nanoTime() + Duration.ofSeconds(1).toNanos();
      return admitted;
    }
  }

  private static final Ration RATION = new Ration();

  @TempDir static Path folder;
  private static DictatedModel model;
  private static DictatedModel rationed;
  private static ScriptedServer sighted;
  private static Cluster cluster;

  @BeforeAll
  static void start() throws IOException {
    model = new DictatedModel();
    rationed = new DictatedModel(RATION::admits);
    sighted = new ScriptedServer(Provider.ANTHROPIC, ModelAgentsIT::countPictures);
    config("muster.yaml", 1);
    Folders.write(folder.resolve("probe.sh"), PROBE);
    cluster = Cluster.start(folder, ScriptedServer.ENVIRONMENT);
  }

  @AfterAll
  static void auditAndStop() {
    try {
      cluster.muster("audit", "admission").expectExit(0);
    } finally {
      cluster.close();
      model.close();
      rationed.close();
      sighted.close();
    }
  }

  /** If told to, it first makes two calls. */
  private static Turn countPictures(JsonNode request) {
    if (request.toString().contains("Be curious.") && request.path("messages").size() == 1) {
      return Turn.call("probe", "{'host':'db9'}").and("pay", "{'to':'a stranger'}");
    }
    return Turn.say(
        "<think>Counting.</think>I see {\"pictures\": %d}."
            .formatted(request.findValues("media_type").size()));
  }

  private static Path config(String name, int slots) {
    return Folders.write(
        folder.resolve(name),
        CONFIG.formatted(
            slots, model.baseUrl(), rationed.baseUrl(), sighted.config().put("images", true)));
  }

  private static String contract(String agent, String goal, String... calls) {
    return "agent: %s, goal: %s, input: {calls: [%s]}"
        .formatted(agent, goal, String.join(", ", calls));
  }

  private static String delegate(String... contracts) {
    return "{delegate: {tasks: [{" + String.join("}, {", contracts) + "}]}}";
  }

  private static void submit(String id, String fields) {
    Path file =
        Folders.write(folder.resolve(id + ".yaml"), "{task_id: " + id + ", " + fields + "}");
    cluster.muster("submit", file).expectExit(0);
  }

  private static Report root(String id, int tasks) {
    return cluster.awaitReports(id, tasks).stream()
        .filter(report -> report.getTaskId().equals(id))
        .findFirst()
        .orElseThrow();
  }

  private static List<JsonNode> json(Object... args) {
    return cluster.muster(args).expectExit(0).json();
  }

  @Test
  void aClaimThreeLevelsDownLeadsToItsToolCallAndEveryTaskReplays() {
    String tree =
        contract(
            "helper",
            "Look",
            "{probe: {host: db1}}",
            "{report: {status: succeeded, summary: Found., facts: [{claim: db1 is full, evidence: [LAST]}]}}");
    for (int level = 0; level < 3; level++) {
      tree = contract("lead", "Ask", delegate(tree), DONE);
    }
    submit("deep", tree);

    assertThat(root("deep", 4).getStatus()).isEqualTo(Status.SUCCEEDED);

    JsonNode walk = json("trace", "deep", "--claim", "db1", "--json").getFirst();
    JsonNode call = walk.at("/rests_on/0".repeat(4) + "/step");
    assertThat(call.path("name").asText()).isEqualTo("probe");
    assertThat(call.at("/input/host").asText()).isEqualTo("db1");
    assertThat(call.at("/result/output").asText()).isEqualTo("the disk is full");
    int answers = model.answers();
    for (Report report : cluster.reports("deep")) {
      JsonNode verdict = json("replay", report.getTaskId(), "--json").getLast();
      assertThat(verdict.path("contexts").asInt()).isEqualTo(2);
      assertThat(verdict.path("identical").asBoolean()).isTrue();
    }
    assertThat(model.answers()).isEqualTo(answers);
  }

  @Test
  void aForkAsksTheModelAgainButNeitherAPersonNorATool() {
    submit(
        "payer",
        contract(
            "helper", "Pay", "{ask_person: {question: Whom}}", "{pay: {to: the baker}}", DONE));
    Patience.until("it asks", () -> cluster.muster("why", "payer").out().contains("Whom"));
    cluster.muster("send", "payer", "The baker, please.").expectExit(0);
    Patience.until("it wants consent", () -> !json("approvals", "--json").isEmpty());
    cluster.muster("approve", json("approvals", "--json").getFirst().path("id").asText());
    assertThat(root("payer", 1).getStatus()).isEqualTo(Status.SUCCEEDED);
    Path export = folder.resolve("fork.jsonl");
    int answers = model.answers();

    JsonNode fork =
        json(
                "fork",
                "payer",
                "--config",
                folder.resolve("muster.yaml"),
                "--instructions",
                "Be thrifty.",
                "--export",
                export,
                "--json")
            .getFirst();

    assertThat(fork.path("diff")).isEmpty();
    assertThat(model.answers()).isEqualTo(answers + 3);
    assertThat(Folders.read(folder.resolve("paid.json"))).containsOnlyOnce("the baker");
    assertThat(cluster.muster("replay", "--journal", export, "--contexts").expectExit(0).out())
        .contains("Be thrifty.", "The baker, please.", "IDENTICAL");
  }

  @Test
  void aModelSeesATaskFilesPictureAndItsForkReadsLiveButPaysNothing() throws IOException {
    ImageIO.write(new BufferedImage(2, 2, TYPE_INT_RGB), "png", folder.resolve("dot.png").toFile());
    submit("view", "agent: viewer, goal: Count., input: {shot: {$image: dot.png}}");

    assertThat(root("view", 1).getOutput()).isEqualTo("{\"pictures\":1}");
    assertThat(sighted.requests().getFirst().findValuesAsText("name")).contains("note");

    Object[] args = {
      "fork", "view", "--instructions", "Be curious.", "--json", "--server", cluster.server()
    };
    try (var process = MusterProcess.start(folder, ScriptedServer.ENVIRONMENT, args)) {
      JsonNode fork = process.awaitExit().expectExit(0).json().getFirst();

      assertThat(fork.path("live_calls"))
          .extracting(JsonNode::asText)
          .containsExactly("probe {\"host\":\"db9\"}");
    }
    assertThat(sighted.requests().getLast().toString())
        .contains("(live)", "the disk is full", "not_recorded");
    assertThat(Folders.read(folder.resolve("paid.json"))).doesNotContain("a stranger");
  }

  @Test
  void aChildsSuccessWithAnEmptyFieldLeavesTheRunPartial() {
    String write = "{ledger_write: {table: hosts, rows: [{host: a, owner: ops}, {host: b}]}}";
    submit(
        "owners",
        contract("lead", "Find owners", delegate(contract("helper", "Fill", write, DONE)), DONE)
            + ", tables: [{name: hosts, key: [host], columns: [{name: host}, {name: owner, required: true}]}]");

    Report report = root("owners", 2);

    assertThat(cluster.reports("owners"))
        .extracting(Report::getStatus)
        .containsExactly(Status.SUCCEEDED, Status.PARTIAL);
    assertThat(report.getGaps()).singleElement().asString().contains("host=b", "owner");
    cluster.muster("replay", "owners").expectExit(0);
  }

  @Test
  void aFollowUpThatTheSchedulerRefusesLeavesTheLeadItsReport() {
    String starved = contract("helper", "Look", DONE) + ", budget: {tokens: 100}";
    String lower =
        "{follow_up: {gap: g1, action: resume, closes_when: Done, budget: {tokens: 50}}}";
    submit("thrifty", contract("lead", "Ask", delegate(starved), lower, DONE));

    assertThat(root("thrifty", 2))
        .extracting(Report::getStatus, Report::getReason)
        .containsExactly(Status.PARTIAL, Reason.REPORTED);
  }

  @Test
  void agentsThatAlwaysSpawnMoreStayWithinDepthCountAndBudget() {
    String twins =
        delegate("agent: lead, goal: A, input: SELF", "agent: lead, goal: B, input: SELF");
    int answers = model.answers();
    submit("swarm", contract("lead", "Grow", twins, DONE) + ", budget: {tokens: 500000}");

    Report report = root("swarm", 9);

    List<Report> ran =
        cluster.reports("swarm").stream()
            .filter(each -> each.getReason() != Reason.REFUSED)
            .toList();
    assertThat(ran).hasSize(9).allMatch(each -> each.getTaskId().split("\\.", -1).length <= 4);
    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getUsage().getTokens())
        .isEqualTo((long) DictatedModel.TOKENS_PER_ANSWER * (model.answers() - answers))
        .isLessThan(500_000);
  }

  @Test
  void afterACrashTheRootsUsageIsWhatTheServerCounted() throws IOException {
    Path hold = Folders.write(folder.resolve("hold"), "");
    String[] children =
        IntStream.range(0, 3)
            .mapToObj(i -> contract("helper", "Look " + i, "{probe: {}}", DONE))
            .toArray(String[]::new);
    int answers = model.answers();
    submit("fan", contract("lead", "Fan out", delegate(children), DONE));
    Patience.until("a child probes", () -> Folders.read(folder.resolve("probed")).contains("fan."));

    cluster.dev().kill();
    Files.delete(hold);
    cluster.restart();

    Report report = root("fan", 4);
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(model.answers() - answers).isEqualTo(8);
    assertThat(report.getUsage().getTokens()).isEqualTo(8L * DictatedModel.TOKENS_PER_ANSWER);
  }

  @Test
  void sixteenAgentsWaitOutARetryAfterTogether() {
    String tasks =
        IntStream.range(0, 16)
            .mapToObj(i -> "- {" + contract("rationed", "Answer", DONE) + "}\n")
            .collect(Collectors.joining());
    cluster.muster("limits", "apply", config("wide.yaml", 16)).expectExit(0);
    try {
      Path file = Folders.write(folder.resolve("rationed.yaml"), tasks);
      assertThat(json("submit", file, "--wait", "--json")).hasSize(16);
    } finally {
      cluster.muster("limits", "apply", folder.resolve("muster.yaml")).expectExit(0);
    }

    assertThat(rationed.answers()).isEqualTo(16);
    synchronized (RATION) {
      assertThat(RATION.early).isZero();
    }
  }

  @Test
  void anEvaluationComparesSetUpsAndNoTrialReusesAnothersRows() {
    String row = "{id: 1, calls: [{report: {status: succeeded, summary: Done., output: {n: 1}}}]}";
    Path file =
        Folders.write(
            folder.resolve("eval.yaml"),
            """
            - {%s, acceptance: ["size(facts) > 0"]}
            - agent: muster.batch
              input: {rows: [%s], key: [id], each: {agent: helper, goal: Count}, ledger: kept, reuse: true}
            """
                .formatted(contract("helper", "Guess", DONE), row));

    List<JsonNode> cards = json("eval", file, "--times", 2, "--json");

    assertThat(cards)
        .extracting(card -> card.path("setup").asText() + " " + card.path("completion_rate"))
        .containsExactly("helper 0.0", "muster.batch 1.0");
    assertThat(cards.getFirst().path("false_claims").asInt()).isEqualTo(2);
    assertThat(cards.getLast().path("cost_per_success_micros").asInt()).isEqualTo(2000);
  }
}
