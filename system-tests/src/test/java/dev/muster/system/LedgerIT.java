package dev.muster.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** Batches and the ledger on a real stack, through the command line. */
@Timeout(300)
class LedgerIT {
  private static final String HOSTS =
      "tables: [{name: hosts, key: [host], columns: [{name: host}, {name: free, type: number, required: true}]}]";

  @TempDir static Path folder;
  private static Cluster cluster;

  @BeforeAll
  static void start() throws IOException {
    RowAgents.writeJar(folder.resolve("agents.jar"));
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        version: 1
        plugins: [agents.jar]
        lanes:
          perch: {concurrency: 1}
        models:
          default: {provider: parrot, name: grey, fallback: [awake]}
          awake:
            {provider: parrot, name: green, options: {says: Hello.}, lane: perch,
             price: {input_per_mtok: 2, output_per_mtok: 10}}
          other: {provider: parrot, name: blue, options: {says: Goodbye.}}
        agents:
          talker: {kind: model, tools: [list_files]}
          answer: {kind: command, command: [./answer.sh], effect: none}
          scribe: {kind: java, class: dev.muster.system.RowAgents$Scribe}
          lead: {kind: java, class: dev.muster.system.RowAgents$Lead, delegates: [scribe]}
          told: {kind: java, class: dev.muster.system.RowAgents$Told}
          busy: {kind: java, class: dev.muster.system.RowAgents$Busy, tools: [list_files]}
        """);
    Folders.write(
        folder.resolve("answer.sh"),
        """
        #!/bin/sh
        # Notes the try, and runs the file named for the row's key, which the test writes.
        sku=$(sed 's/.*"sku": *"\\([^"]*\\)".*/\\1/')
        echo "$MUSTER_TASK_ID" >> "$sku.tries"
        if [ -e "$sku.sh" ]; then . "./$sku.sh"; else echo '{"price": 1}'; fi
        """);
    cluster = Cluster.start(folder);
  }

  @AfterAll
  static void stop() {
    cluster.close();
  }

  @Test
  void aPluginsModelServesTasksForksAndTheDoctor() {
    JsonNode report = submit("{task_id: talk, agent: talker, goal: Talk.}", 0);
    assertThat(report.path("summary").asText()).isEqualTo("Hello.");
    assertThat(report.at("/usage/tool_calls").asInt()).isEqualTo(1);
    assertThat(report.at("/usage/tokens").asInt()).isEqualTo(1020);
    assertThat(report.at("/usage/cost_micros").asInt()).isEqualTo(2200);

    assertThat(cluster.muster("replay", "talk").expectExit(0).out()).contains("IDENTICAL");
    assertThat(
            cluster
                .muster(
                    "fork", "talk", "--config", folder.resolve("muster.yaml"), "--model", "other")
                .expectExit(0)
                .out())
        .contains("Goodbye.");
    assertThat(MusterProcess.run(folder, "doctor", "--models").expectExit(1).out())
        .contains("default: grey at parrot: asleep", "awake: green answers and calls tools");
  }

  @Test
  void aSuccessThatLeavesAFieldEmptyIsAGapAndTheExportSaysWhy() throws IOException {
    answer("e2", "echo '{\"price\": \"\"}'");
    answer("e3", "echo '{\"price\": \"=1+1\"}'");
    JsonNode report = batch("empty", "rows: [e1, e2, e3]", 3);

    assertThat(report.path("status").asText()).isEqualTo("PARTIAL");
    assertThat(report.path("gaps").findValuesAsText("what")).containsExactly("sku=e2");
    assertThat(cluster.muster("ledger", "export", "empty").expectExit(0).out().lines())
        .containsExactly(
            "sku,price,_complete,_problem",
            "e1,1,true,",
            "e2,,false,\"the agent reported success, but left empty: price\"",
            "e3,'=1+1,true,");
    Path workbook = folder.resolve("empty.xlsx");
    MusterProcess.run(
            folder, "ledger", "export", "empty", "-o", workbook, "--server", cluster.server())
        .expectExit(0);
    try (var zip = FileSystems.newFileSystem(workbook)) {
      assertThat(zip.getPath("xl/worksheets/sheet1.xml"))
          .content()
          .contains(">=1+1</t>", ">e2</t>");
    }
    assertThat(cluster.muster("ledger", "export", "empty", "--format", "xlsx").expectExit(2).err())
        .contains("add --output");
    assertThat(cluster.muster("ledger", "rows", "empty", "--incomplete", "--json").json())
        .hasSize(1);
  }

  @Test
  void aSpreadsheetsFileIsTheSameInputAsACleanOne() {
    Folders.write(folder.resolve("clean.csv"), "sku,name\ns1,Tea\ns2,Café\n");
    Folders.write(
        folder.resolve("saved.csv"),
        "\uFEFFPrices;\r\n;\r\nSKU;Name\r\ns1;Tea\r\n;\r\ns2;Café\r\n");
    batch("clean", "rows: clean.csv, ledger: saved", 0);
    assertThat(
            batch("saved", "rows: saved.csv, ledger: saved, reuse: true", 0)
                .at("/output/reused")
                .asInt())
        .isEqualTo(2);
  }

  @Test
  void roundsTryOnlyFailedRowsAgain() {
    answer("r2", "[ $(wc -l < r2.tries) = 3 ] && echo '{\"price\": 2}'");
    answer("r3", "echo 'no such item' >&2; exit 1");
    JsonNode report = batch("rounds", "rows: [r1, r2, r3], rounds: 4, backoff: {base: 10ms}", 3);

    assertThat(Stream.of("r1", "r2", "r3").map(LedgerIT::tries)).containsExactly(1, 3, 4);
    assertThat(report.path("gaps")).singleElement().asString().contains("r3", "no such item");
  }

  @Test
  void theBreakerSparesTheOtherRowsAndAResumeRunsThem() {
    List<String> keys = IntStream.range(0, 12).mapToObj(i -> "b" + i).toList();
    keys.subList(1, 12).forEach(key -> answer(key, "[ -e mended ] && echo '{\"price\": 1}'"));
    JsonNode report =
        batch("breaker", "rows: " + keys + ", concurrency: 1, breaker: {min_rows: 3}", 3);
    assertThat(report.path("summary").asText()).contains("the breaker opened");
    assertThat(report.path("gaps")).hasSize(11);
    assertThat(tries("b11")).isZero();

    Folders.write(folder.resolve("mended"), "");
    cluster.muster("resume", "breaker").expectExit(0);
    assertThat(awaitReport("breaker", 2).getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(tries("b0")).isEqualTo(1);
  }

  @Test
  void aStoppedBatchKeepsItsFinishedRowsAndCarriesOn() {
    answer(
        "h2", "until [ -e go ] || [ ! -e answer.sh ]; do sleep 0.1; done; echo '{\"price\": 1}'");
    cluster
        .muster("submit", batchFile("halted", "rows: [h1, h2, h3], concurrency: 1"))
        .expectExit(0);
    Patience.until("the second row runs", () -> tries("h2") == 1);
    cluster.muster("stop", "halted").expectExit(0);
    assertThat(awaitReport("halted", 1).getReason()).isEqualTo(Reason.STOPPED);

    Folders.write(folder.resolve("go"), "");
    cluster.muster("resume", "halted").expectExit(0);
    assertThat(awaitReport("halted", 2).getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(Stream.of("h1", "h2", "h3").map(LedgerIT::tries)).containsExactly(1, 2, 1);
  }

  @Test
  void oneRowsAgentCanBeWokenWithNewInput() {
    submit(
        "{task_id: woken, agent: muster.batch, input: {rows: [1, 2], key: [n], each: {agent: told}}}",
        1);
    cluster.muster("send", "woken", "n=2: try the archive").expectExit(0);
    cluster.muster("resume", "woken").expectExit(0);

    assertThat(awaitReport("woken", 2).getGaps()).map(Gap::getWhat).containsExactly("n=1");
    assertThat(cluster.muster("ledger", "export", "woken").out())
        .contains("2,\"try the archive\",true");
    assertThat(cluster.reports("woken"))
        .filteredOn(report -> report.getParentId() != null)
        .hasSize(3);
  }

  @Test
  void aBudgetThatEndsAfterThreeOfFiveRowsNamesTheOtherTwo() {
    String task =
        "{task_id: capped, agent: muster.batch, budget: {steps: 3}, input: {rows: [1, 2, 3, 4, 5], key: [n], each: {agent: busy, budget: {steps: 1}}}}";
    assertThat(submit(task, 3).path("gaps").findValuesAsText("what")).containsExactly("n=4", "n=5");
  }

  @Test
  void theAdaptiveBudgetCutsOffARowThatRunsAway() {
    String rows =
        "[{n: 1, calls: 2}, {n: 2, calls: 2}, {n: 3, calls: 2}, {n: 4, calls: 3}, {n: 5, calls: 100000}]";
    String task =
        "{task_id: adaptive, agent: muster.batch, input: {rows: %s, key: [n], concurrency: 1, adaptive_budget: true, each: {agent: busy}}}";
    assertThat(submit(task.formatted(rows), 3).path("gaps"))
        .singleElement()
        .asString()
        .contains("n=5", "budget exhausted");
  }

  @Test
  void twoTasksThatDisagreeLeaveAConflictThatResolveSettles() {
    JsonNode report =
        submit(
            "{task_id: dispute, agent: lead, goal: g, %s, input: [[{host: a, free: 1}, {host: b}], [{host: a, free: 2}]]}"
                .formatted(HOSTS),
            3);
    assertThat(report.path("gaps").findValuesAsText("why"))
        .containsExactly("conflict in free", "missing free");
    JsonNode conflict =
        cluster.muster("ledger", "conflicts", "dispute", "--json").json().getFirst();
    assertThat(conflict.path("claims").findValuesAsText("value"))
        .containsExactlyInAnyOrder("1", "2");

    assertThat(
            cluster
                .muster("ledger", "resolve", "dispute", "--key", "a", "--value", "much")
                .expectExit(2)
                .err())
        .contains("type number");
    cluster.muster("ledger", "resolve", "dispute", "--key", "a", "--value", "2").expectExit(0);
    assertThat(cluster.muster("ledger", "conflicts", "dispute", "--json").json()).isEmpty();
    assertThat(cluster.muster("ledger", "export", "dispute", "--where", "free=2").out())
        .contains("a,2,true");

    List<JsonNode> published =
        cluster.read(Topic.LEDGER_CHANGES).stream()
            .filter(change -> change.getLedger().equals("dispute"))
            .map(change -> PlainJson.parse(PlainJson.toText(change)))
            .toList();
    assertThat(cluster.muster("ledger", "changes", "dispute", "--json").json())
        .hasSize(5)
        .isEqualTo(published);
  }

  @Test
  void aWriterReadsItsOwnWriteAndHearsOfARefusal() {
    String task =
        "{task_id: %s, ledger: 'odd/name?', agent: scribe, goal: g, "
            + HOSTS
            + ", input: [{host: a, %s: 1}]}";
    assertThat(submit(task.formatted("own", "free"), 0).at("/output/rows/0/values/free").asInt())
        .isEqualTo(1);
    assertThat(submit(task.formatted("slip", "fre"), 1).at("/error/message").asText())
        .contains("did you mean 'free'");
  }

  private static void answer(String sku, String script) {
    Folders.write(folder.resolve(sku + ".sh"), script);
  }

  private static int tries(String sku) {
    return Folders.lines(folder.resolve(sku + ".tries")).size();
  }

  private static Path batchFile(String id, String settings) {
    String task =
        "{task_id: %s, agent: muster.batch, input: {%s, key: [sku], required: [price], each: {agent: answer}}}";
    return Folders.write(folder.resolve(id + ".yaml"), task.formatted(id, settings));
  }

  private static JsonNode batch(String id, String settings, int exitCode) {
    return submit(Folders.read(batchFile(id, settings)), exitCode);
  }

  private static JsonNode submit(String task, int exitCode) {
    Path file = Folders.write(folder.resolve("task.yaml"), task);
    return cluster
        .muster("submit", file, "--wait", "--json")
        .expectExit(exitCode)
        .json()
        .getFirst();
  }

  private static Report awaitReport(String taskId, int generation) {
    Supplier<Optional<Report>> report =
        () ->
            cluster.reports(taskId).stream()
                .filter(
                    each -> each.getTaskId().equals(taskId) && each.getGeneration() == generation)
                .findFirst();
    Patience.until(taskId + " reports", () -> report.get().isPresent());
    return report.get().orElseThrow();
  }
}
