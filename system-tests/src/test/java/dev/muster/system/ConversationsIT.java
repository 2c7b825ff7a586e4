package dev.muster.system;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Conversations, {@code muster chat} and a lane's cost cap. */
@Tag("full")
class ConversationsIT {
  private static final String CONFIG =
      """
      lanes:
        dear: {cost_usd: 1.5/1d}
      models:
        default: &model %s
        dear:
          <<: *model
          lane: dear
          max_output_tokens: 100
          price: {input_per_mtok: 0, output_per_mtok: 10000}
      tools:
        refund: {description: Pays back., command: [sh, -c, "cat >> refunds"], input: {type: object}}
      agents:
        desk: {kind: model, tools: [refund], ask: true}
        lead: {kind: model, delegates: [desk], grants: [refund]}
        spender: {kind: model, model: dear}
        echo: {kind: command, command: [cat], effect: none}
      """;

  private static final Queue<Turn> REPLIES = new ConcurrentLinkedQueue<>();

  @TempDir static Path folder;
  private static ScriptedServer model;
  private static Cluster cluster;

  @BeforeAll
  static void start() {
    model =
        new ScriptedServer(
            Provider.OPENAI, prompt -> Objects.requireNonNullElse(REPLIES.poll(), say("Done.")));
    Folders.write(folder.resolve("muster.yaml"), CONFIG.formatted(model.config()));
    cluster = Cluster.start(folder, ScriptedServer.ENVIRONMENT);
  }

  @AfterAll
  static void stop() {
    cluster.close();
    model.close();
  }

  private static Result chat(String agent, String conversation, String input, Turn... replies) {
    REPLIES.clear();
    REPLIES.addAll(List.of(replies));
    String script = "printf %s \"$1\" | \"$0\" chat \"$2\" --conversation \"$3\" --server \"$4\"";
    String muster = MusterProcess.CHECKOUT.resolve("muster").toString();
    List<String> command =
        List.of(
            "sh", "-c", script, muster, input, agent, conversation, cluster.server().toString());
    try (var process = MusterProcess.launch("chat", folder, Map.of(), command)) {
      return process.awaitExit();
    }
  }

  private static TaskRequest.Builder request(String id, String agent) {
    return TaskRequest.newBuilder().setTaskId(id).setAgent(agent).setGoal("Goal of " + id);
  }

  private static Report run(TaskRequest.Builder request) {
    cluster.publish(List.of(request.build()));
    return cluster.awaitReports(request.getTaskId(), 1).getFirst();
  }

  private static List<Reason> reasonsIn(String conversation) {
    return cluster.read(Topic.REPORTS).stream()
        .filter(report -> conversation.equals(report.getConversation()))
        .map(Report::getReason)
        .toList();
  }

  @Test
  void chatAsksInPlaceAndALaterTurnSeesItAll() {
    Result chat =
        chat(
                "desk",
                "orders",
                "I want my money back.\n5521\ny\n\nThanks.\n",
                call("ask_person", "{'question':'Which order?'}"),
                call("refund", "{'order':5521}"),
                say("Refunded\u001b[2J in full."),
                say("You are welcome."))
            .expectExit(0);

    assertThat(chat.err()).contains("desk asks: Which order?", "desk wants to call refund");
    assertThat(chat.out())
        .containsOnlyOnce("Refunded\\u001b[2J in full.")
        .containsOnlyOnce("You are welcome.")
        .doesNotContain("\u001b");
    assertThat(Folders.read(folder.resolve("refunds"))).containsOnlyOnce("5521");
    assertThat(model.requests().getLast().toString())
        .containsSubsequence("I want my money back.", "5521", "in full.", "Thanks.");
  }

  @Test
  void aChildsApprovalIsAskedTooAndTheEndOfInputStopsTheTurn() {
    Result chat =
        chat(
                "lead",
                "unanswered",
                "Refund 7.\n",
                call("delegate", "{'tasks':[{'agent':'desk','goal':'Refund 7.'}]}"),
                call("refund", "{'order':7}"))
            .expectExit(1);

    assertThat(chat.err()).contains("desk wants to call refund", "the turn is stopped");
    assertThat(reasonsIn("unanswered")).containsExactly(Reason.STOPPED);
  }

  @Test
  void aSignalStopsTheTurn() {
    REPLIES.add(call("ask_person", "{'question':'Which order?'}"));
    try (var chat =
        MusterProcess.start(
            folder, "chat", "desk", "--conversation", "left", "--server", cluster.server())) {
      chat.type("Hello.");
      chat.awaitOutput("desk asks");
      chat.signal("TERM");
      chat.awaitExit();
    }

    Patience.until("the turn ends", () -> !reasonsIn("left").isEmpty());
    assertThat(reasonsIn("left")).containsExactly(Reason.STOPPED);
  }

  @Test
  void chatRefusesAnUnknownAgentAtOnce() {
    assertThat(cluster.muster("chat", "dsk").expectExit(2).err()).contains("desk");
  }

  @Test
  void aCommandGetsTheTurnsOfItsOwnUser() {
    run(request("ann-1", "echo").setConversation("c").setUser("ann"));
    Report bob = run(request("bob-1", "echo").setConversation("c").setUser("bob"));
    Report ann = run(request("ann-2", "echo").setConversation("c").setUser("ann"));

    assertThat(PlainJson.parse(bob.getOutput()).path("turns")).isEmpty();
    assertThat(PlainJson.parse(ann.getOutput()).path("turns"))
        .extracting(turn -> turn.path("goal").asText())
        .containsExactly("Goal of ann-1");
    assertThat(ann.getUser()).isEqualTo("ann");
  }

  @Test
  void turnsAndSpendingOutliveACrash() {
    REPLIES.add(say("It is on shelf K-77.").withoutUsage());
    run(request("first", "spender").setConversation("parcel"));
    cluster.dev().kill();
    cluster.restart();

    cluster.publish(List.of(request("second", "spender").setConversation("parcel").build()));
    // It may first go to the worker that was killed, and back off.
    Patience.until(
        "it waits for the lane", () -> cluster.muster("why", "second").out().contains("has spent"));
    assertThat(cluster.muster("why", "second").out())
        .contains("has spent $1.00 of its $1.50 in 1d; work goes on at");
    assertThat(cluster.muster("limits").out()).contains("$1.50/d", "$1.00");
    JsonNode limits = PlainJson.parse(cluster.muster("limits", "--json").out());
    assertThat(limits.at("/lanes/dear/cost_micros/count").asLong()).isEqualTo(1_500_000);

    Path more = folder.resolve("more.yaml");
    Folders.write(more, "lanes: {dear: {cost_usd: 2/1d}}");
    cluster.muster("limits", "apply", more).expectExit(0);
    cluster.awaitReports("second", 1);

    assertThat(model.requests().getLast().toString()).contains("Goal of first", "K-77");
    assertThat(cluster.muster("replay", "second").expectExit(0).out()).isNotEmpty();
    cluster.muster("audit", "admission").expectExit(0);
  }
}
