package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A lead hands each ticket to a clerk, who refunds it, and then writes the ledger and memory. */
@Tag("full")
class BacktestIT {
  private static final String CONFIG =
      """
      lanes:
        llm: {cost_usd: 50/1d}
      models:
        default: %s
      tools:
        refund:
          description: Refunds.
          command: [sh, -c, echo paid | tee -a refunds]
          input: {type: object}
          approval: {required: false}
      agents:
        lead: {kind: command, protocol: jsonl, command: [sh, lead.sh, %s], delegates: [clerk], grants: [refund]}
        clerk: {kind: model, instructions: %s, tools: [refund]}
        payer: {kind: command, command: [sh, -c, echo paid >> refunds]}
      triggers:
        tickets:
          topic: tickets
          conversation: key
          task: {agent: %s, goal: Handle it., tables: [{name: t, columns: [{name: note}]}]}
          to: {topic: handled}
      """;
  private static final String LEAD =
      """
      call() { echo "$1"; read -r reply; }
      read -r start
      call '{"type": "spawn", "children": [{"agent": "clerk", "goal": "Refund it."}]}'
      call '{"type": "await"}'
      said=$(echo "$reply" | grep -o '"output":"[^"]*"')
      call '{"type": "ledger_write", "table": "t", "rows": [{"note": "'$1'"}]}'
      call '{"type": "memory_propose", "text": "The clerk is '$1'."}'
      echo '{"type": "report", "summary": "Done.", "output": {'"$said"'}}'
      """;

  /** Only a changed agent's calls wait for it. */
  private static volatile CompletableFuture<Void> gate = CompletableFuture.completedFuture(null);

  @TempDir static Path folder;
  private static ScriptedServer model;
  private static Cluster cluster;
  private static int published;

  @BeforeAll
  static void handleTwoTickets() {
    model = new ScriptedServer(Provider.OPENAI, BacktestIT::answer);
    Folders.write(folder.resolve("lead.sh"), LEAD);
    write("muster.yaml", "usual", "lead");
    cluster = Cluster.start(folder, ScriptedServer.ENVIRONMENT);
    handleTicket();
    handleTicket();
  }

  @AfterAll
  static void stop() {
    cluster.close();
    model.close();
  }

  @Test
  void aChangedChildRunsBesideLiveWorkAndChangesNothing() {
    gate = new CompletableFuture<>();
    int requests = model.requests().size();
    try (var backtest = start(write("changed.yaml", "generous", "lead"), "--limit", 2)) {
      Patience.until("the changed clerk asks its model", () -> model.requests().size() > requests);
      // It has the conversation of the task that is being repeated.
      handleTicket();
      List<Object> before = written();
      gate.complete(null);
      List<JsonNode> lines = backtest.awaitExit().expectExit(0).json();

      assertThat(lines).hasSize(3);
      assertThat(lines.getFirst().path("changes"))
          .isEqualTo(
              PlainJson.parse(
                  "[{\"field\": \"output.output\", \"before\": \"Paid.\", \"after\": \"Unpaid.\"}]"));
      assertThat(lines.getFirst().at("/new_calls/0").asText()).isEqualTo("refund {\"euros\":9}");
      assertThat(lines.getLast().path("spent_micros").asLong())
          .isPositive()
          .isEqualTo(lines.getLast().at("/after/cost_micros").asLong());
      assertThat(written()).isEqualTo(before);
      assertThat(handled())
          .map(result -> result.at("/value/output/output").asText())
          .containsOnly("Paid.");
    }
  }

  @Test
  void anUnchangedAgentGetsTheRecordedResultsAndDoesNotDiffer() {
    List<Object> before = written();
    long spent = spentInLane();

    JsonNode summary =
        run(folder.resolve("muster.yaml"), "--limit", 1).expectExit(0).json().getLast();

    assertThat(summary.path("compared").asInt()).isEqualTo(1);
    assertThat(summary.path("differing").asInt()).isZero();
    assertThat(spentInLane() - spent).isPositive().isEqualTo(summary.path("spent_micros").asLong());
    assertThat(written()).isEqualTo(before);
  }

  @Test
  void noCallIsMadeThatCouldPassTheLimitOnCost() {
    int requests = model.requests().size();

    Result result = run(folder.resolve("muster.yaml"), "--max-cost", "0.0001").expectExit(3);

    assertThat(result.err()).contains("--max-cost");
    assertThat(result.json().getLast().path("spent_micros").asLong()).isZero();
    assertThat(model.requests()).hasSize(requests);
  }

  @Test
  void aCommandWithAnEffectIsRefused() {
    assertThat(run(write("payer.yaml", "usual", "payer")).expectExit(2).err())
        .contains("payer", "effect: external");
  }

  private static Turn answer(JsonNode prompt) {
    boolean generous = prompt.toString().contains("generous");
    if (generous) {
      gate.join();
    }
    for (JsonNode message : prompt.path("messages")) {
      if (message.path("role").asText().equals("tool")) {
        return Turn.say(message.toString().contains("paid") ? "Paid." : "Unpaid.");
      }
    }
    return Turn.call("refund", generous ? "{'euros':9}" : "{'euros':5}");
  }

  /** All that a backtest must leave as it is. */
  private static List<Object> written() {
    return List.of(
        Folders.lines(folder.resolve("refunds")),
        handled(),
        cluster.read(Topic.LEDGER_CHANGES),
        cluster.read(Topic.MEMORY_COMMANDS));
  }

  private static long spentInLane() {
    return cluster.muster("limits", "--json").json().getFirst().at("/spent_micros/llm").asLong();
  }

  private static void handleTicket() {
    Folders.write(folder.resolve("ticket.jsonl"), "{\"key\": \"acme\", \"value\": {}}");
    cluster.muster("publish", "tickets", folder.resolve("ticket.jsonl")).expectExit(0);
    published++;
    Patience.until("the ticket is handled", () -> handled().size() == published);
  }

  private static List<JsonNode> handled() {
    return cluster.muster("tail", "handled", "--json").expectExit(0).json();
  }

  private static Path write(String name, String manner, String agent) {
    ObjectNode priced = model.config().put("lane", "llm");
    priced.putObject("price").put("input_per_mtok", 3).put("output_per_mtok", 15);
    Folders.write(folder.resolve(name), CONFIG.formatted(priced, manner, "Be " + manner, agent));
    return folder.resolve(name);
  }

  private static Result run(Path config, Object... options) {
    try (var backtest = start(config, options)) {
      return backtest.awaitExit();
    }
  }

  private static MusterProcess start(Path config, Object... options) {
    List<Object> args =
        new ArrayList<>(
            List.of(
                "backtest",
                "tickets",
                "--since",
                "1d",
                "--json",
                "--config",
                config,
                "--server",
                cluster.server()));
    args.addAll(List.of(options));
    return MusterProcess.start(folder, ScriptedServer.ENVIRONMENT, args.toArray());
  }
}
