package dev.muster.system;

import static dev.muster.system.Scripts.task;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.schemas.task.Approval;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.topics.Topic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;

/** The console in a browser, on a real stack. */
@Tag("full")
class ConsoleIT {
  private static final String MARKUP = "<img src=x onerror=alert(1)><i>slanted</i>";

  @TempDir private static Path folder;
  private static Browser browser;
  private static DictatedModel model;
  private static HeldModel writer;
  private static Scripts scripts;
  private static Cluster cluster;

  @BeforeAll
  static void start() throws IOException {
    browser = Browser.start();
    model = new DictatedModel();
    scripts = Team.writeTo(folder, model);
    writer = new HeldModel();
    Path config = folder.resolve("muster.yaml");
    String models =
        "models:\n  held: {provider: openai, name: held, base_url: '%s'}\n"
            .formatted(writer.baseUrl());
    Folders.write(
        config,
        Folders.read(config)
                .replace(
                    "models:\n", "  writer: {kind: model, model: held, tools: [echo]}\n" + models)
            + "triggers: {yearly: {schedule: 0 0 1 7 *, task: {agent: brief, goal: Look.}}}\n");
    cluster = Cluster.start(folder);
  }

  @AfterAll
  static void stop() throws Exception {
    for (AutoCloseable part :
        Stream.of(browser, cluster, model, writer).filter(Objects::nonNull).toList()) {
      part.close();
    }
  }

  @AfterEach
  void pageHadNoErrors() {
    assertThat(browser.errors()).isEmpty();
  }

  @Test
  void runIsFollowedLiveAndItsTreeWorksByKeyboard() {
    cluster.publish(List.of(task("live", "first", "held")));
    open("runs/live");
    browser.await("[data-key=first]", "running");

    cluster.publish(List.of(task("live", "second", "held")));
    browser.await("[data-key=second]", "running");
    scripts.release("first");
    browser.await("[role=treeitem][data-key=first]", "succeeded");
    browser.await(".stat", "Tasks ended", "1 / 2");

    browser.press("j", "j", Keys.ENTER);
    browser.await("h1", "second");
    browser.await(".why", "is running on worker");
    scripts.release("second");
    browser.await("[data-key=Report]", "\"attempt\": 1");
    browser.press("g", "o");
    browser.await("tr[data-key=live]", "succeeded");
    browser.await(".chart rect:not(.zero)");
  }

  @Test
  void triggerIsPausedAndResumed() {
    open("triggers");
    browser.await("tr[data-key=yearly]", "0 0 1 7 * UTC → brief", "running", "$0");
    browser.await("tr[data-key=yearly] time", "in ");

    browser.click("tr[data-key=yearly] button", "Pause");

    browser.await("tr[data-key=yearly]", "paused");
    assertThat(cluster.get("triggers").at("/triggers/0/paused").asBoolean()).isTrue();
    browser.click("tr[data-key=yearly] button", "Resume");
    browser.await("tr[data-key=yearly]", "running");
  }

  @Test
  void runIsStoppedAndResumed() {
    cluster.publish(List.of(task("halt", "halted", "held")));
    scripts.awaitStarts("halted", 1);
    open("runs/halt");

    browser.click(".actions button", "Stop");
    browser.click("dialog button", "Stop run");

    browser.await("[role=treeitem]", "failed");
    assertThat(cluster.awaitReports("halt", 1))
        .extracting(Report::getReason)
        .containsExactly(Reason.STOPPED);
    scripts.release("halted");
    browser.click(".actions button", "Resume");
    browser.click("dialog button", "Resume run");
    browser.await("[role=treeitem]", "succeeded");
  }

  @Test
  void callIsApprovedInTheInboxWithItsExactArguments() {
    submit(
        """
        task_id: payer
        agent: helper
        goal: Pay.
        input:
          calls:
            - pay: {account: 12345678901234567891}
            - report: {status: succeeded, summary: Paid.}
        """);
    open("inbox");
    browser.await(".card", "pay", "12345678901234567891");
    browser.type(".card [name=note]", "Checked twice.", Keys.ENTER);
    browser.await("#bar .waiting", "1");
    assertThat(folder.resolve("paid.json")).doesNotExist();

    browser.click(".card button", "Approve");

    browser.await(".empty", "Nothing waits for you");
    assertThat(cluster.awaitReports("payer", 1))
        .extracting(Report::getSummary)
        .containsExactly("Paid.");
    assertThat(folder.resolve("paid.json")).content().contains("12345678901234567891");
    Approval answered = cluster.read(Topic.APPROVALS).getLast();
    assertThat(answered.getPrincipal()).isEqualTo("local");
    assertThat(answered.getNote()).isEqualTo("Checked twice.");
  }

  @Test
  void overviewAndRunTellWhatAChildWaitsForAndItsCallIsDeniedThere() {
    submit(
        """
        task_id: spender
        agent: lead
        goal: Have it paid.
        input:
          calls:
            - delegate:
                tasks:
                  - agent: helper
                    goal: Pay.
                    tools: [pay]
                    input:
                      calls:
                        - pay: {account: 7}
                        - report: {status: failed, summary: Not paid.}
            - report: {status: failed, summary: Unpaid.}
        """);
    open("");
    browser.await("[data-key='Unfinished tasks'] tr", "spender.", "waits for approval");
    browser.click("tr[data-key=spender] a[href*=runs]", "spender");
    browser.await(".result .why", "waits for its children", "waits for approval");

    browser.click(".result .card button", "Deny");

    browser.await(".heading .badge", "failed");
    assertThat(cluster.read(Topic.APPROVALS).getLast().getState()).hasToString("DENIED");
  }

  @Test
  void questionIsAnsweredInTheInbox() {
    submit(
        """
        task_id: asker
        agent: helper
        goal: Ask.
        input:
          calls:
            - ask_person: {question: "Which region?"}
            - report: {status: succeeded, summary: Asked.}
        """);
    open("inbox");
    browser.await(".card", "Which region?");

    browser.type(".card [name=text]", "The northern one.", Keys.ENTER);

    browser.awaitNo(".card");
    open("tasks/asker");
    browser.await(".remark", "Message: The northern one.");
    browser.await(".heading .badge", "succeeded");
  }

  @Test
  void unknownOutcomeOfAnEndedTaskIsReconciledInTheInbox() {
    cluster.publish(List.of(task("doubt", "doubted", "payment")));
    scripts.awaitStarts("doubted", 1);
    cluster.muster("stop", "doubted").expectExit(0);
    cluster.awaitReports("doubt", 1);
    open("inbox");
    browser.await(".card", "unknown outcome", "doubted");

    browser.type(".card [name=result]", "not json");
    browser.click(".card button", "It happened");
    browser.await(".card .problem", "That is not JSON");
    browser.click(".card button", "It did not happen");

    browser.awaitNo(".card");
    assertThat(cluster.get("tasks/doubted").path("calls").findValuesAsText("state"))
        .containsExactly("READY");
  }

  @Test
  void claimIsWalkedThroughAChildToItsToolCall() {
    submit(Team.INQUIRY);
    cluster.awaitReports("inquiry", 2);
    open("runs/inquiry");
    browser.await("[role=treeitem][aria-level='2']", "helper", "Look at db-2.");
    browser.await(".stat", "Spend", "$0.08");
    browser.click(".result a", "db-2 is full");

    browser.await(".link .link.call", "echo", "\"used\": 97");
    browser.click(".link.call .chip", "#");
    browser.await(".step.chosen[open]", "echo", "\"host\": \"db-2\"");
    browser.await(".heading", "child of inquiry");
  }

  @Test
  void ledgerConflictIsShownLiveAndResolved() {
    String writer =
        """
        task_id: %s
        ledger: prices
        agent: helper
        goal: Price it.
        tables: [{name: items, key: [sku], columns: [{name: sku}, {name: price}]}]
        input:
          calls:
            - ledger_write: {table: items, rows: [{sku: a1, price: %d}]}
            - report: {status: partial, summary: Priced.}
        """;
    submit(writer.formatted("cheap", 410));
    open("ledgers");
    browser.click("td a", "prices");
    browser.await(".cell", "410");

    submit(writer.formatted("dear", 520));
    browser.click(".cell.cut", "conflict");
    browser.await(".choice", "410", "cheap");
    browser.type("aside [name=value]", "465", Keys.ENTER);

    browser.await("tbody tr", "complete", "465");
    browser.await(".history", "resolved 465", "written 520", "written 410");
    assertThat(cluster.get("ledgers/prices/rows").at("/rows/0/values/price").asInt())
        .isEqualTo(465);
  }

  @Test
  void memoryIsSearchedCorrectedAndTraced() {
    cluster.muster("memory", "add", "Deploys happen on Tuesdays.", "--user", "ops").expectExit(0);
    open("memory?user=ops");

    browser.type("[name=q]", "deploys", Keys.ENTER);
    browser.await("[data-key='Trace of the recall'] tr", "injected");
    browser.click("a.memory", "Tuesdays");
    browser.click(".actions button", "Correct");
    browser.type("dialog [name=text]", Keys.END, " And on Fridays.", Keys.ENTER);

    browser.await(".entry", "Version 2", "And on Fridays.");
    browser.await(".entry", "Version 1");
    open("memory?user=ops&show=recalls");
    browser.await("tbody tr", "deploys");
  }

  @Test
  void markupInAGoalAnOutputOrAMemoryShowsAsText() {
    submit(
        """
        task_id: marked
        agent: helper
        goal: %1$s
        input:
          calls:
            - echo: {text: %1$s}
            - report:
                status: partial
                summary: %1$s
                output: {text: %1$s}
                facts: [{claim: %1$s, evidence: [LAST]}]
                gaps: [{what: %1$s}]
        """
            .formatted(MARKUP));
    cluster.muster("memory", "add", MARKUP, "--user", "marked").expectExit(0);

    showsAsText("runs/marked", "[role=treeitem]", ".gap");
    showsAsText(
        "tasks/marked?fact=f1",
        ".goal",
        ".summary",
        "[data-key=Report] pre",
        ".statement",
        ".link.call",
        ".step");
    showsAsText("memory?user=marked", "a.memory");
    assertThatThrownBy(() -> browser.script("document.body.innerHTML = arguments[0]", MARKUP))
        .hasMessageContaining("TrustedHTML");
    assertThat(browser.errors()).isNotEmpty();
  }

  @Test
  void replyShowsAsTextWhileItIsWrittenAndARetryReplacesIt() {
    writer.say("I will look.");
    writer.call("echo");
    writer.say("First try. ");
    submit("{task_id: essay, agent: writer, goal: Write.}");
    open("tasks/essay");
    browser.await(".printed", "I will look.", "→ echo {}");
    browser.await(".printed", "echo · stdout");
    browser.await(".arriving", "First try.");

    writer.breakOff();
    writer.say("Second try: ");
    writer.say(MARKUP);
    browser.await(".arriving", "Second try: " + MARKUP);
    assertThat(browser.texts(".output").getFirst()).doesNotContain("First try");
    assertThat(browser.texts("main img")).isEmpty();

    writer.finish();
    browser.await("[data-key=Report]", "Second try");
    browser.awaitNo(".arriving");
    browser.await(".printed", "Second try: " + MARKUP);
    assertThat(browser.texts(".output").getFirst()).containsOnlyOnce("Second try");
  }

  @Test
  void whatDoesNotExistIsNamed() {
    open("tasks/nobody");
    browser.await(".empty", "Not found", "nobody");
    open("nowhere");
    browser.await(".empty", "No such view");
  }

  private static void showsAsText(String view, String... selectors) {
    open(view);
    for (String selector : selectors) {
      browser.await(selector, MARKUP);
    }
    assertThat(browser.texts("main img")).isEmpty();
  }

  private static void open(String view) {
    browser.open(cluster.server(), view);
  }

  private static void submit(String yaml) {
    cluster.muster("submit", Folders.write(folder.resolve("task.yaml"), yaml)).expectExit(0);
  }
}
