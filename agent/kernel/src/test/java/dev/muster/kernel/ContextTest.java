package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.ToolResult;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.wire.AvroBinary;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ContextTest {
  private static final int WINDOW = 8000;
  private static final int OUTPUT = 500;

  @RegisterExtension final Rig rig = new Rig();

  private static ToolResult page(JsonNode arguments) {
    int n = arguments.path("n").asInt();
    String text =
        n == 2
            ? "the vault code is tangerine"
            : "nothing unusual happened on this page, ".repeat(12);
    return ToolResult.of("Page " + n, TextNode.valueOf(text));
  }

  private void readPages(int pages, IntFunction<Turn.Say> turn) {
    AtomicInteger n = new AtomicInteger();
    rig.tool(Rig.spec("page"), ContextTest::page)
        .model("context_tokens", "" + WINDOW)
        .model("max_output_tokens", "" + OUTPUT)
        .serving(
            new ScriptedServer(
                Provider.ANTHROPIC,
                request -> n.incrementAndGet() > pages ? say("Done.") : turn.apply(n.get())));
  }

  private long journalBytes(int fromStep, int toStep) {
    return rig.recording().steps().stream()
        .filter(
            step -> step.getStep().getNumber() >= fromStep && step.getStep().getNumber() < toStep)
        .mapToLong(AvroBinary::sizeOf)
        .sum();
  }

  @Test
  void twoHundredStepsStayInTheWindowKeepAnEarlyFactAndGrowTheJournalLinearly() {
    readPages(200, n -> call("page", "{'n':" + n + "}"));

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);

    assertThat(rig.server().requests())
        .hasSize(201)
        .allSatisfy(
            request -> assertThat(request.toString().length() / 4).isLessThan(WINDOW - OUTPUT));
    assertThat(rig.seenLast())
        .contains("tangerine", "Page 200", "more findings and results are not shown");
    assertThat(journalBytes(302, 402)).isLessThan(journalBytes(2, 102) * 12 / 10);
    assertThat(rig.recording().steps().toString()).contains("left_out");
  }

  @Test
  void aNotedFactAndTheScratchNotesOutliveEveryCompactionWhole() {
    String claim = "The vault opens " + "only ".repeat(80) + "on Mondays";
    readPages(
        100,
        n ->
            n == 3
                ? call(
                    "note",
                    "{'facts':[{'claim':'"
                        + claim
                        + "','evidence':['#5']}],'ruled_out':['the cellar']}")
                : call("page", "{'n':" + n + "}"));

    rig.report();

    assertThat(rig.seenLast()).contains(claim, "ruled_out: the cellar");
  }

  @Test
  void whatWasLeftOutCanBeSearched() {
    readPages(
        121,
        n ->
            n == 121
                ? call("read_evidence", "{'search':'Page 17'}")
                : call("page", "{'n':" + n + "}"));

    rig.report();

    assertThat(
            rig.server().requests().getLast().findValuesAsText("content").getLast()
                + rig.seenLast())
        .contains("[#35] page");
  }

  @Test
  void withinASegmentEachRequestOnlyAddsToTheOneBefore() {
    readPages(60, n -> call("page", "{'n':" + n + "}"));

    rig.report();

    List<JsonNode> requests = rig.server().requests();
    for (int i = 1; i < requests.size(); i++) {
      List<JsonNode> before = requests.get(i - 1).path("messages").valueStream().toList();
      List<JsonNode> now = requests.get(i).path("messages").valueStream().toList();
      for (String stable : List.of("/system", "/tools/0", "/messages/0/content/0")) {
        assertThat(requests.get(i).at(stable))
            .hasToString(requests.getFirst().at(stable).toString());
      }
      boolean sameTools = requests.get(i).path("tools").equals(requests.get(i - 1).path("tools"));
      assertThat(now.size() == 1 || (sameTools && now.subList(0, before.size()).equals(before)))
          .as("request %d", i)
          .isTrue();
    }
  }

  @Test
  void pinnedPartsThatDoNotFitAreAnError() {
    rig.playing(say("Hello."))
        .model("context_tokens", "2000")
        .request()
        .setGoal("Read this. ".repeat(1000));

    assertThat(rig.failure().getDetail()).contains("raise context_tokens");
    assertThat(rig.server().requests()).isEmpty();
  }

  @Test
  void fiveMegabytesArriveAsASummaryAndReadBackByReference() {
    String whole = "a line of the log\n".repeat(290_000) + "the needle";
    rig.tool(Rig.spec("dump"), arguments -> ToolResult.of("Exit status 0", TextNode.valueOf(whole)))
        .playing(
            call("dump", "{}"),
            call("read_evidence", "{'id':'#3','offset':" + (whole.length() - 6) + "}"),
            call("read_evidence", "{'id':'#3','search':'THE NEEDLE'}"),
            say("Done."));

    rig.report();

    assertThat(rig.seen(2))
        .hasSizeLessThan(20_000)
        .contains("[#3] Exit status 0", "of " + whole.length() + " characters")
        .doesNotContain("needle");
    assertThat(rig.seen(3)).contains("\"needle\"");
    assertThat(rig.seen(4)).contains("the needle");
  }

  @Test
  void aSensitiveResultReachesTheModelButNeitherJournalNorReport() {
    rig.tool(
            Rig.spec("salary").sensitive(true),
            arguments -> ToolResult.of("It is 91234", TextNode.valueOf("salary 91234")))
        .playing(
            call("salary", "{}"),
            call("read_evidence", "{'id':'#3'}"),
            call(
                "report",
                "{'status':'succeeded','summary':'Above the band','facts':[{'claim':'It is high','evidence':['#3']}]}"));

    Report report = rig.report();

    assertThat(rig.seenLast()).contains("salary 91234");
    assertThat(
            report
                + rig.recording().entries().stream().map(JournalEntry::getBody).toList().toString())
        .doesNotContain("is 91234", "salary 91234");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "plain words ",
        "2026-12-25T10:00:00Z ",
        "\u78c1\u76d8\u5df2\u6ee1",
        "\ud83d\ude00"
      })
  void trimmingKeepsToItsTokensAndSplitsNoCharacter(String piece) {
    for (int tokens = 0; tokens < 20; tokens++) {
      String start = TokenEstimate.prefix(piece.repeat(50), tokens);

      assertThat(TokenEstimate.of(start)).isLessThanOrEqualTo(tokens);
      assertThat(new String(start.getBytes(UTF_8), UTF_8)).isEqualTo(start);
    }
  }
}
