package dev.muster.worker.command;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Effect;
import dev.muster.runtime.attempt.LocalRun;
import dev.muster.runtime.step.Control;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.admission.Failure;
import dev.muster.schemas.admission.Wait;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Gap;
import dev.muster.schemas.task.Reason;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.Status;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CommandAgentTest {
  @TempDir Path folder;

  private LocalRun run(String script) {
    return Scripted.run(folder, script, Effect.EXTERNAL, CommandSettings.Protocol.PLAIN);
  }

  /** Acts once the script has made the file "ready". */
  private EndAttempt whenReady(LocalRun run, Consumer<Control> action) {
    CompletableFuture<EndAttempt> end =
        CompletableFuture.supplyAsync(run::attempt, Thread::startVirtualThread);
    await().atMost(Duration.ofMinutes(1)).until(() -> Files.exists(folder.resolve("ready")));
    action.accept(run.control());
    return end.join();
  }

  @Test
  void programGetsTheRequestOnStdin() {
    JsonNode echoed = PlainJson.parse(Objects.requireNonNull(run("cat").report().getOutput()));

    assertThat(echoed.at("/input/n").asInt()).isOne();
    assertThat(echoed.path("goal").asText()).isEqualTo("g");
  }

  @Test
  void outputThatIsNoJsonIsText() {
    assertThat(run("echo $MUSTER_TASK_ID $MUSTER_ATTEMPT").report())
        .extracting(Report::getStatus, Report::getOutput)
        .containsExactly(Status.SUCCEEDED, "\"t 1\"");
  }

  @Test
  void outputWithNaNKeepsItsOtherFieldsAndIsNoSuccess() {
    Report report = run("echo loading; echo '{\"sold\": 0, \"mean\": NaN}'").report();

    assertThat(report)
        .extracting(Report::getStatus, Report::getOutput)
        .containsExactly(Status.PARTIAL, "{\"sold\":0,\"mean\":null}");
    assertThat(report.getGaps().getFirst().getWhy()).startsWith("mean is NaN");
  }

  @Test
  void whatAProgramPrintsIsJournalledWhileItRuns() {
    LocalRun run = run("echo one; echo two >&2; sleep 600");
    CompletableFuture<EndAttempt> end =
        CompletableFuture.supplyAsync(run::attempt, Thread::startVirtualThread);

    await().atMost(Duration.ofMinutes(1)).until(() -> Scripted.printed(run).size() == 2);
    run.control().kill(Reason.STOPPED, "stopped");
    end.join();

    assertThat(Scripted.printed(run)).containsExactlyInAnyOrder("stdout: one\n", "stderr: two\n");
  }

  @Test
  void exitThreeIsPartialWithTheProgramsOwnGaps() {
    Report report =
        run("echo '{\"summary\":\"half\",\"gaps\":[\"a\",{\"what\":\"b\",\"why\":\"down\"}]}'; exit 3")
            .report();

    assertThat(report)
        .extracting(Report::getStatus, Report::getSummary)
        .containsExactly(Status.PARTIAL, "half");
    assertThat(report.getGaps()).containsExactly(new Gap("a", ""), new Gap("b", "down"));
  }

  @Test
  void otherExitFailsWithItsErrorOutput() {
    Report report = run("echo no disk >&2; exit 9").report();

    assertThat(report.getStatus()).isEqualTo(Status.FAILED);
    assertThat(report.getSummary()).isEqualTo("sh exited with code 9: no disk");
  }

  @Test
  void theSummaryOfALongTracebackIsItsLastLine() {
    Report report = run("seq 200 >&2; echo 'KeyError: sku' >&2; exit 1").report();

    assertThat(report.getSummary()).isEqualTo("sh exited with code 1: KeyError: sku");
    assertThat(report.getError().getMessage()).contains("199\n200");
  }

  @Test
  void transientExitRunsAgainInTheNextAttempt() {
    LocalRun run = run("[ $MUSTER_ATTEMPT = 2 ] || exit 75");

    assertThat(run.attempt().getOutcome().toString()).contains("TRANSIENT");
    assertThat(run.report().getStatus()).isEqualTo(Status.SUCCEEDED);
  }

  @Test
  void everyRunHasTheSameKeyUntilAMessageChangesTheRequest() throws IOException {
    LocalRun run = run("echo $MUSTER_IDEMPOTENCY_KEY >> keys; [ $MUSTER_ATTEMPT != 1 ] || exit 75");
    run.attempt();
    run.attempt();
    run.resume().attempt();
    run.backend().send("And the next one.");
    run.resume().attempt();

    List<String> keys = Files.readAllLines(folder.resolve("keys"));
    assertThat(keys).hasSize(4);
    assertThat(keys.subList(0, 3)).containsOnly(keys.getFirst()).doesNotContain(keys.getLast());
  }

  @Test
  void finishedProgramRunsAgainOnlyWhenResumed() {
    LocalRun run = run("echo $MUSTER_ATTEMPT; exit 3");

    assertThat(List.of(run.report(), run.report(), run.resume().report()))
        .extracting(Report::getOutput)
        .containsExactly("1", "1", "3");
  }

  @Test
  void wrapUpIsSigtermAndTheProgramMayStillReport() {
    LocalRun run = run("trap 'echo 7; exit 3' TERM; touch ready; while :; do sleep 0.1; done");

    assertThat((Report) whenReady(run, Control::tellToWrapUp).getOutcome())
        .extracting(Report::getStatus, Report::getOutput)
        .containsExactly(Status.PARTIAL, "7");
  }

  @Test
  void programThatSigtermEndsHasTimedOutAndKeepsWhatItPrinted() {
    EndAttempt end = whenReady(run("echo 7; touch ready; sleep 600"), Control::tellToWrapUp);

    assertThat(((Failure) end.getOutcome()).getReason()).isEqualTo(Reason.TIMED_OUT);
    assertThat(Objects.requireNonNull(end.getProgress()).getOutput()).isEqualTo("7");
  }

  @Test
  void killedProgramWithAnExternalEffectIsNotRunAgainWithoutAPerson() throws IOException {
    LocalRun run = run("echo ran >> runs; touch ready; sleep 600");
    whenReady(run, control -> control.kill(Reason.STOPPED, "stopped"));

    assertThat(run.resume().attempt().getOutcome()).isInstanceOf(Wait.class);
    run.backend().answer(JournalledContext.WHOLE_ATTEMPT, CallState.HAPPENED, "42");

    assertThat(run.report().getOutput()).isEqualTo("42");
    assertThat(Files.readAllLines(folder.resolve("runs"))).hasSize(1);
  }

  @Test
  void drainLetsAnOpaqueProgramFinish() {
    LocalRun run = run("touch ready; until [ -e go ]; do sleep 0.05; done");

    EndAttempt end =
        whenReady(
            run,
            control -> {
              control.drain();
              assertThat(folder.resolve("go").toFile().mkdir()).isTrue();
            });

    assertThat(end.getOutcome()).isInstanceOf(Report.class);
  }

  @Test
  void outputBeyondTheLimitIsAGapAndTheRestAnArtifact() {
    Report report = run("head -c 9000000 /dev/zero | tr '\\0' x").report();

    assertThat(report.getStatus()).isEqualTo(Status.PARTIAL);
    assertThat(report.getArtifacts().getFirst().getSizeBytes()).isEqualTo(8 * 1024 * 1024 + 2);
  }
}
