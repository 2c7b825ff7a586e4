package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import dev.muster.api.ToolResult;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import dev.muster.schemas.task.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class VerificationTest {
  private static final String FACTS =
      "{'status':'succeeded','summary':'Done','facts':[{'claim':'a is there','evidence':['#3']},{'claim':'b is there','evidence':['#3']},{'claim':'c may be'}]}";

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path folder;

  private static Turn write(String path, String content) {
    return call("write_file", "{'path':'" + path + "','content':'" + content + "'}");
  }

  private static Verdict verdictOf(Report report, String claim) {
    return report.getFacts().stream()
        .filter(fact -> fact.getClaim().contains(claim))
        .findFirst()
        .orElseThrow()
        .getVerdict();
  }

  private void checkedBy(String script) throws IOException {
    Files.writeString(folder.resolve("check.sh"), script);
    rig.in(folder, "write_file").settings("checks: [{name: tests, command: [sh, check.sh]}]");
  }

  @Test
  void theModelsWordLeavesAFactUnverifiedWithItsRawOutput() {
    Report report =
        rig.withLook()
            .playing(
                call("look", "{'q':'a'}"),
                call("report", FACTS.replace("'evidence'", "'verdict':'VERIFIED','evidence'")))
            .report();

    assertThat(report.getFacts())
        .hasSize(2)
        .allSatisfy(
            fact -> {
              assertThat(fact.getVerdict()).isEqualTo(Verdict.UNVERIFIED);
              assertThat(fact.getRaw()).contains("found a");
            });
    assertThat(report.getHypotheses()).containsExactly("c may be");
  }

  @Test
  void anAnswerThatUsedNoneOfItsToolsSaysSo() {
    Report report = rig.withLook().playing(say("The web server crashed.")).report();

    assertThat(report.getUnknowns()).singleElement().asString().contains("model's word alone");
  }

  @Test
  void aPassedCheckVerifiesOnlyWhatItNames() throws IOException {
    checkedBy("grep -q 'b is there' && echo '{\"verified\": [\"f2\"]}'");

    Report report =
        rig.withLook().playing(call("look", "{'q':'a'}"), call("report", FACTS)).report();

    assertThat(report.getFacts())
        .extracting(Fact::getId, Fact::getVerdict)
        .containsExactly(
            tuple("f2", Verdict.VERIFIED),
            tuple("f3", Verdict.VERIFIED),
            tuple("f1", Verdict.UNVERIFIED));
  }

  @Test
  void aContradictedFactCannotBeReportedAsASuccess() throws IOException {
    checkedBy("echo '{\"contradicted\": [\"f1\"]}'");

    Report report =
        rig.withLook().playing(call("look", "{'q':'a'}"), call("report", FACTS)).report();

    assertThat(report.getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
    assertThat(verdictOf(report, "a is there")).isEqualTo(Verdict.CONTRADICTED);
  }

  @Test
  void aFailedCheckGoesBackToTheModelForRepair() throws IOException {
    checkedBy("grep -q right answer.txt || { echo 'expected right'; exit 1; }");

    Report report =
        rig.playing(
                write("answer.txt", "wrong"),
                say("Done."),
                write("answer.txt", "right"),
                say("Now done."))
            .report();

    assertThat(rig.seen(3)).contains("expected right");
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(verdictOf(report, "tests")).isEqualTo(Verdict.VERIFIED);
  }

  @Test
  void theSecondFailureUndoesTheStepsWrites() throws IOException {
    checkedBy("exit 1");
    Files.writeString(folder.resolve("answer.txt"), "original");

    Report report =
        rig.playing(
                write("answer.txt", "one"),
                say("Done."),
                write("answer.txt", "two"),
                write("new.txt", "x"),
                say("Done."))
            .report();

    assertThat(report.getStatus()).isEqualTo(Status.FAILED);
    assertThat(folder.resolve("answer.txt")).hasContent("original");
    assertThat(folder.resolve("new.txt")).doesNotExist();
  }

  @Test
  void aWriteThatBreaksTheSyntaxIsUndoneAtOnce() throws IOException {
    Files.writeString(folder.resolve("app.json"), "[1]");
    rig.in(folder, "write_file")
        .settings("checks: [{syntax: true, after: [write_file]}]")
        .playing(write("app.json", "[1,"), write("app.yaml", "a: 1"), say("Done."));

    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(rig.seen(2)).contains("app.json", "undone");
    assertThat(folder.resolve("app.json")).hasContent("[1]");
  }

  @Test
  void aChangeOutsideTheAllowedFilesFails() {
    rig.in(folder, "write_file")
        .settings("checks: [{only_changes: ['*.md']}]")
        .playing(write("a.md", "x"), write("test.sh", "true"), say("Done."));

    assertThat(rig.report().getSummary()).contains("1 files changed outside", "test.sh");
  }

  @Test
  void aCheckThatTimesOutIsAGapAndNeverFine() {
    Report report =
        rig.in(folder)
            .settings("checks: [{name: slow, command: [sleep, '60'], timeout: 100ms}]")
            .playing(say("Done."))
            .report();

    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getGaps()).extracting(Gap::getWhat).containsExactly("check slow");
    assertThat(report.getFacts()).isEmpty();
  }

  @Test
  void aCheckThatAHaltSkipsIsAGap() throws IOException {
    checkedBy("true");

    assertThat(rig.playing(say("")).report().getGaps())
        .extracting(Gap::getWhat)
        .contains("check tests");
  }

  @ParameterizedTest
  @CsvSource({"Yes. It does., SUCCEEDED", "Hard to say., PARTIAL", "No., FAILED"})
  void aJudgeAnswersOneAssertionInAContextOfItsOwn(String answer, Status expected) {
    rig.settings("instructions: Be the worker.\nchecks: [{judge: [It names a host]}]")
        .playing(say("Host b."), say(answer));

    assertThat(rig.report().getStatus()).isEqualTo(expected);
    assertThat(rig.seen(2)).contains("It names a host", "Host b.").doesNotContain("Be the worker");
  }

  @Test
  void outputThatBreaksTheSchemaOrAcceptanceIsRepaired() {
    rig.request()
        .setOutputSchema("{\"type\":\"object\",\"required\":[\"n\"]}")
        .setAcceptance(List.of("output.n > 1"));

    Report report =
        rig.playing(
                call("report", "{'status':'succeeded','summary':'One','output':{'n':1}}"),
                say("```json\n{\"n\": 2}\n```"))
            .report();

    assertThat(rig.seen(2)).contains("Verification failed");
    assertThat(report.getOutput()).isEqualTo("{\"n\":2}");
  }

  @Test
  void aToolCanRequireVerifiedSupport() throws IOException {
    Files.writeString(folder.resolve("check.sh"), "echo '{\"verified\": [\"f1\"]}'");
    Turn restart = call("restart", "{'based_on':['f1']}");
    rig.in(folder)
        .withLook()
        .tool(
            Rig.spec("restart").needsVerified(true),
            arguments -> ToolResult.of("Restarted", arguments))
        .settings(
            "checks: [{name: confirm, command: [sh, check.sh]}]\nplan: [{do: Diagnose., checks: [confirm]}, Restart.]")
        .playing(
            call("look", "{'q':'a'}"),
            call("note", "{'facts':[{'claim':'a hangs','evidence':['#3']}]}"),
            restart,
            say("a hangs."),
            restart,
            say("Done."));

    rig.report();

    assertThat(rig.seen(4)).contains("Verified so far: []");
    assertThat(rig.made()).containsExactly("look {\"q\":\"a\"}", "restart {}");
  }
}
