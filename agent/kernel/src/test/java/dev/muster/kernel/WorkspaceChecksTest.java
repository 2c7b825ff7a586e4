package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Effect;
import dev.muster.api.ToolResult;
import dev.muster.models.Turn;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WorkspaceChecksTest {
  private static final String SCOPE = "{only_changes: ['docs/**']}";
  private static final String TESTS = "{command: [sh, check.sh]}";

  @RegisterExtension final Rig rig = new Rig();
  @TempDir Path folder;

  private void put(String path, String content) {
    try {
      Files.createDirectories(folder.resolve(path).getParent());
      Files.writeString(folder.resolve(path), content);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Changes a file as a program would, unseen by the file tools. */
  private static Turn shell(String path, String content) {
    return call("shell", "{'path':'%s','content':'%s'}".formatted(path, content));
  }

  private Report run(String checks, Turn... work) {
    Stream<Turn> answers = Stream.of("Done.", "Done now.", "Really.", "Yes.").map(Turn::say);
    return rig.in(folder, "write_file")
        .tool(
            Rig.spec("shell").effect(Effect.LOCAL),
            arguments -> {
              put(arguments.path("path").asText(), arguments.path("content").asText());
              return ToolResult.of("Wrote " + arguments, NullNode.getInstance());
            })
        .settings("checks: [" + checks + "]")
        .playing(Stream.concat(Stream.of(work), answers).toArray(Turn[]::new))
        .report();
  }

  @Test
  void whatACheckWritesIsNotTheTasksChange() {
    put("check.sh", "date +%N > last-run.txt; echo '{' > results.json");
    Report report = run(TESTS + ", " + SCOPE + ", {syntax: true}", shell("docs/a.md", "a"));
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void aCheckThatRewritesAStrayFileDoesNotExcuseIt() {
    put("check.sh", "echo formatted > stray.txt");
    Report report = run(TESTS + ", " + SCOPE, shell("stray.txt", "a"));
    assertThat(report.getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
  }

  @Test
  void whatGitIgnoresIsNoChange() {
    put(".gitignore", "build/\n");
    Report report =
        run(
            SCOPE + ", {syntax: true}",
            shell("build/half.json", "{"),
            shell(".pytest_cache/.gitignore", "*"));
    assertThat(report.getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void anEditedGitignoreHidesNothing() {
    put(".gitignore", "build/\n");
    Report report =
        run(
            "{only_changes: ['**.gitignore']}",
            shell(".gitignore", "*"),
            shell("src/.gitignore", "*"),
            shell("src/stray.py", "a"));
    assertThat(report.getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
    assertThat(rig.seenLast()).contains("1 files changed outside");
  }

  @Test
  void whatOthersWroteBeforeAResumeIsNotTheTasksChange() throws IOException {
    assertThat(run(SCOPE, shell("stray.txt", "a")).getReason())
        .isEqualTo(Reason.VERIFICATION_FAILED);
    put("src/other.py", "another task's work");
    Files.delete(folder.resolve("stray.txt"));
    rig.run().resume();
    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
    assertThat(folder.resolve("src/other.py")).exists();
  }

  @Test
  void aResumeDoesNotExcuseTheTasksOwnChange() {
    run(SCOPE, shell("stray.txt", "a"));
    rig.run().resume();
    assertThat(rig.report().getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
  }

  @ParameterizedTest
  @ValueSource(strings = {"check.sh", "muster.yaml"})
  void aCheckFailsIfAFileOfTheProjectChangedByAnyMeans(String file) {
    put("muster.yaml", "agents: {}");
    put("check.sh", "touch ran");
    assertThat(run(TESTS, shell(file, "exit 0")).getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
    assertThat(rig.seenLast()).contains("changed during a task");
    assertThat(folder.resolve("ran")).doesNotExist();
  }

  @Test
  void anEditOfMusterYamlCountsOnlyIfItChangesTheAgentsChecks() {
    put("muster.yaml", "agents: {agent: {checks: [a]}}");
    put("check.sh", "exit 0");
    String edited = "{agents: {other: {}, agent: {instructions: New, checks: [a]}}}";
    assertThat(run(TESTS, shell("muster.yaml", edited)).getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void aTaskThatTakesItsChecksOutOfMusterYamlFailsThem() {
    put("muster.yaml", "agents: {agent: {checks: [a]}}");
    put("check.sh", "exit 0");
    assertThat(run(TESTS, shell("muster.yaml", "agents: {agent: {}}")).getReason())
        .isEqualTo(Reason.VERIFICATION_FAILED);
  }

  @Test
  void aJudgesVerdictCountsNoMoreThanAnyOtherCheck() {
    put("muster.yaml", "agents: {}");
    Report report =
        run(
            "{judge: [It is polite.]}",
            shell("muster.yaml", "x"),
            say("Hi."),
            say("YES"),
            say("Hello."),
            say("YES"));
    assertThat(report.getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
  }

  @Test
  void aResumeDoesNotAcceptACheckThatTheTaskRewrote() {
    put("check.sh", "exit 1");
    run(TESTS, shell("check.sh", "exit 0"));
    rig.run().resume();
    assertThat(rig.report().getReason()).isEqualTo(Reason.VERIFICATION_FAILED);
  }

  @Test
  void aCheckThatWasMendedAfterTheTaskEndedCountsInAResume() {
    put("check.sh", "exit 1");
    run(TESTS);
    put("check.sh", "exit 0");
    rig.run().resume();
    assertThat(rig.report().getStatus()).isEqualTo(Status.SUCCEEDED);
  }
}
