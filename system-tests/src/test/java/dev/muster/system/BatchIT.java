package dev.muster.system;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.cli.connection.Stack;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Batches and trees of tasks, on a data folder that has been through a crash. */
@Tag("full")
class BatchIT {
  private static final int ROWS = 100;

  @TempDir static Path folder;
  private static List<String> finishedAtTheCrash;
  private static Cluster cluster;

  @BeforeAll
  static void crashARunAndRunItAgain() throws IOException {
    writeProject();
    Path tasks = batch("crashed", false);
    // The last row waits, so that the batch cannot end before the crash.
    Path hold = Folders.write(folder.resolve("r" + ROWS + ".hold"), "");
    try (var first = MusterProcess.start(folder, "run", tasks)) {
      first.awaitOutput("Running at");
      Patience.until("some rows are finished", () -> finishedRows().size() >= 10);
      finishedAtTheCrash = finishedRows();
    }
    Files.delete(hold);
    MusterProcess.run(folder, "run", tasks).expectExit(0);
    cluster = Cluster.start(folder);
  }

  @AfterAll
  static void auditAndStop() {
    try (Cluster used = cluster) {
      used.muster("audit", "admission").expectExit(0);
    }
  }

  @Test
  void aCrashLeavesTheSameLedgerAndRepeatsNoFinishedRow() {
    submit(batch("calm", false), 0);

    assertThat(export("crashed")).hasLineCount(ROWS + 1).isEqualTo(export("calm"));
    assertThat(tries("crashed").stream().filter(finishedAtTheCrash::contains))
        .containsExactlyInAnyOrderElementsOf(finishedAtTheCrash);
  }

  @Test
  void reuseRunsOnlyTheRowsThatFailedAndWithoutItAllRun() throws IOException {
    List<String> failing = keys().stream().filter(key -> key.matches(".*[05]")).toList();
    failing.forEach(key -> Folders.write(folder.resolve(key + ".fail"), ""));
    JsonNode first = submit(batch("prices", false), 3);
    for (String key : failing) {
      Files.delete(folder.resolve(key + ".fail"));
    }

    assertThat(first.path("gaps").findValuesAsText("what"))
        .hasSize(20)
        .containsExactlyElementsOf(failing.stream().map(key -> "sku=" + key).toList());

    JsonNode second = submit(batch("prices", true), 0);

    assertThat(second.at("/output/reused").asInt()).isEqualTo(80);
    assertThat(tries("prices").stream().skip(ROWS)).containsExactlyInAnyOrderElementsOf(failing);

    submit(batch("prices", false), 0);

    assertThat(tries("prices").stream().skip(ROWS + 20))
        .containsExactlyInAnyOrderElementsOf(keys());
  }

  @Test
  void aRerunLeavesAnUnknownOutcomeAloneUntilItIsReconciled() {
    Path task =
        Folders.write(
            folder.resolve("payments.yaml"),
            """
            agent: muster.batch
            input: {rows: [a], key: [sku], each: {agent: pay}, ledger: payments}
            """);
    cluster.muster("submit", task).expectExit(0);
    Patience.until("the payment is made", () -> !tries("payments").isEmpty());
    String payer = tries("payments").getFirst();
    cluster.muster("stop", payer).expectExit(0);
    Patience.until("the row has its reason", () -> export("payments").contains("outcome unknown"));

    assertThat(submit(task, 1).path("next").asText()).endsWith("muster why " + payer);
    cluster.muster("reconcile", payer, "--happened", "{\"receipt\": 7}").expectExit(0);
    submit(task, 0);

    assertThat(export("payments")).contains("a,7,true");
    assertThat(tries("payments")).containsExactly(payer);
  }

  @Test
  void anExternalCommandThatFailedRunsAgainOnlyOnAPersonsWordAndWithItsKey() {
    Path task =
        Folders.write(
            folder.resolve("refunds.yaml"),
            """
            agent: muster.batch
            input: {rows: [a], key: [sku], each: {agent: refund}, ledger: refunds, rounds: 3}
            """);
    JsonNode first = submit(task, 1);
    assertThat(first.at("/gaps/0/kind").asText()).isEqualTo("OUTCOME_UNKNOWN");
    assertThat(first.at("/gaps/0/why").asText()).contains("exited with code 1");
    assertThat(tries("refunds")).hasSize(1);

    String next = first.path("next").asText();
    cluster
        .muster("reconcile", next.substring(next.lastIndexOf(' ') + 1), "--not-happened")
        .expectExit(0);
    submit(task, 0);

    assertThat(tries("refunds")).hasSize(2).containsOnly(tries("refunds").getFirst());
  }

  @Test
  void rowsThatPayAndThenFailPayOnceThroughRoundsAndBatchesAtOnceAndARerun() {
    Path both = Folders.write(folder.resolve("both.jsonl"), invoices("one") + invoices("two"));
    cluster.muster("submit", both, "--wait");

    submit(Folders.write(folder.resolve("third.jsonl"), invoices("three")), 0);

    assertThat(Folders.lines(folder.resolve(ChaosAgents.ROWS_PAID)))
        .hasSize(ChaosLoad.ROWS)
        .doesNotHaveDuplicates();
  }

  @Test
  void deletedStateIsRebuiltFromKafka() throws IOException {
    String rows = cluster.muster("ledger", "rows", "crashed", "--json").expectExit(0).out();
    String changes = cluster.muster("ledger", "changes", "crashed", "--json").expectExit(0).out();

    cluster.dev().signal("TERM");
    cluster.dev().awaitExit();
    Files.move(cluster.data().resolve("state"), folder.resolve("discarded"));
    cluster.restart();

    assertThat(cluster.muster("ledger", "rows", "crashed", "--json").out())
        .hasLineCount(ROWS)
        .isEqualTo(rows);
    assertThat(cluster.muster("ledger", "changes", "crashed", "--json").out()).isEqualTo(changes);
  }

  @Test
  void agentsNestedThreeDeepFinishOnOneSlot() {
    cluster
        .muster("limits", "apply", Folders.write(folder.resolve("one.yaml"), "limits: {slots: 1}"))
        .expectExit(0);
    Path task =
        Folders.write(
            folder.resolve("tree.yaml"),
            "{task_id: tree, agent: branch, goal: Count the leaves., input: 3}");
    try {
      assertThat(submit(task, 0).path("output").asInt()).isEqualTo(8);
    } finally {
      cluster.muster("limits", "apply", folder.resolve("muster.yaml")).expectExit(0);
    }

    assertThat(cluster.awaitReports("tree", 15))
        .hasSize(15)
        .extracting(Report::getStatus)
        .containsOnly(Status.SUCCEEDED);
  }

  private static void writeProject() throws IOException {
    PluginJar.write(folder.resolve("agents.jar"), ChaosAgents.class);
    Folders.write(
        folder.resolve("muster.yaml"),
        """
        plugins: [agents.jar]
        agents:
          clerk: {kind: java, class: dev.muster.system.ChaosAgents$Clerk, tools: [pay]}
          refund:
            kind: command
            command: [sh, -c, 'echo $MUSTER_IDEMPOTENCY_KEY >> refunds.tries; [ $MUSTER_ATTEMPT != 1 ]']
          price: {kind: command, command: [./price.sh], effect: none}
          branch: {kind: command, protocol: jsonl, command: [./branch.sh], delegates: [branch]}
          pay: {kind: command, command: [sh, -c, 'echo $MUSTER_TASK_ID >> payments.tries; sleep 600']}
        """);
    Folders.write(
        folder.resolve("price.sh"),
        """
        #!/bin/sh
        read -r request
        sku=${request#*'"sku":"'} && sku=${sku%%'"'*}
        ledger=${request#*'"goal":"'} && ledger=${ledger%%'"'*}
        echo "$sku" >> "$ledger.tries"
        while [ -e "$sku.hold" ]; do sleep 0.1; done
        [ ! -e "$sku.fail" ] && echo "{\\"price\\": ${sku#r}}"
        """);
    Folders.write(
        folder.resolve("branch.sh"),
        """
        #!/bin/sh
        call() { echo "$1" && read -r reply; }
        read -r start
        depth=${start#*'"input":'} && depth=${depth%%[,\\}]*}
        leaves=1
        if [ "$depth" -gt 0 ]; then
          child='{"agent": "branch", "goal": "Count.", "input": '$((depth - 1))'}'
          call '{"type": "spawn", "children": ['"$child, $child"']}'
          call '{"type": "await"}'
          leaves=$(($(echo "$reply" | grep -o '"output":[0-9]*' | cut -d: -f2 | paste -sd+ -)))
        fi
        call '{"type": "report", "summary": "Counted.", "output": '$leaves'}'
        """);
    Folders.write(
        folder.resolve("rows.csv"), keys().stream().collect(joining("\n", "sku\n", "\n")));
  }

  private static Path batch(String ledger, boolean reuse) {
    return Folders.write(
        folder.resolve(ledger + ".yaml"),
        """
        agent: muster.batch
        input:
          rows: rows.csv
          key: [sku]
          required: [price]
          each: {agent: price, goal: %1$s}
          concurrency: 4
          ledger: %1$s
          reuse: %2$s
        """
            .formatted(ledger, reuse));
  }

  private static String invoices(String id) {
    return PlainJson.toText(ChaosLoad.batch(id, "invoices")) + "\n";
  }

  private static List<String> finishedRows() {
    URI server = URI.create(Folders.read(folder.resolve(".muster/url")).strip());
    return Stack.at(server).api().find("ledgers/crashed/rows").stream()
        .flatMap(page -> page.path("rows").valueStream())
        .filter(row -> row.path("complete").asBoolean())
        .map(row -> row.at("/values/sku").asText())
        .toList();
  }

  private static List<String> keys() {
    return IntStream.rangeClosed(1, ROWS).mapToObj(number -> "r" + number).toList();
  }

  private static List<String> tries(String ledger) {
    return Folders.lines(folder.resolve(ledger + ".tries"));
  }

  private static JsonNode submit(Path file, int exitCode) {
    return cluster
        .muster("submit", file, "--wait", "--json")
        .expectExit(exitCode)
        .json()
        .getFirst();
  }

  private static String export(String ledger) {
    return cluster.muster("ledger", "export", ledger).expectExit(0).out();
  }
}
