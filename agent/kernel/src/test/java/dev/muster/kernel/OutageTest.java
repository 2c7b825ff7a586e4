package dev.muster.kernel;

import static dev.muster.models.Turn.call;
import static dev.muster.models.Turn.raw;
import static dev.muster.models.Turn.say;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.ModelException;
import dev.muster.api.ToolResult;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.kernel.replay.Fork;
import dev.muster.kernel.replay.Recording;
import dev.muster.models.ModelConfig;
import dev.muster.models.Models;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import dev.muster.models.Turn.Fault;
import dev.muster.schemas.admission.EndAttempt;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Report;
import dev.muster.schemas.task.TaskError;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OutageTest {
  private static final Turn SERVER_ERROR = raw(500, "{'error':{'message':'boom'}}");

  @RegisterExtension final Rig rig = new Rig();
  private Turn backupSays = say("From the backup.");

  @AutoClose
  private final ScriptedServer backup = new ScriptedServer(Provider.OPENAI, request -> backupSays);

  @Test
  void anOutageOfManyProbesSpendsNothing() {
    var down = new AtomicBoolean(true);
    rig.serving(
        new ScriptedServer(Provider.OPENAI, r -> down.get() ? Fault.OVERLOADED : say("Up.")));
    rig.allowance().setRetries(0L).setSteps(1L);
    for (int probe = 0; probe < 25; probe++) {
      assertThat(rig.parked().getModels()).hasSize(1);
    }
    down.set(false);

    Report report = rig.report();
    assertThat(report.getSummary()).isEqualTo("Up.");
    assertThat(rig.server().requests()).hasSize(26);
    assertThat(report.getUsage().getTokens()).isEqualTo(rig.server().tokens());
    assertThat(report.getUsage().getSteps()).isEqualTo(1);
  }

  @Test
  void theTimeOfACallThatMetAnOutageIsNoRunningTime() {
    long[] atCall = new long[1];
    rig.serving(
        new ScriptedServer(
            Provider.OPENAI,
            request -> {
              long began = rig.run().control().usage().getRunningMs();
              await().until(() -> rig.run().control().usage().getRunningMs() > began + 1_000);
              atCall[0] = rig.run().control().usage().getRunningMs();
              return Fault.OVERLOADED;
            }));

    EndAttempt end = rig.run().attempt();
    assertThat(end.getUsage().getRunningMs()).isLessThan(atCall[0]);
  }

  @Test
  void anUnreachableModelIsWaitedForOnlyIfItHasAnswered() {
    rig.playing(Fault.OVERLOADED).parked();
    rig.server().close();

    assertThat(rig.parked().getModels()).hasSize(1);
  }

  @Test
  void aServerThatHangsUpOnEveryRequestIsWaitedForAndItsProbesAreFree() {
    var down = new AtomicBoolean(true);
    rig.withLook()
        .serving(
            new ScriptedServer(
                Provider.OPENAI,
                r ->
                    rig.server().requests().size() == 1
                        ? call("look", "{'q':'a'}")
                        : down.get() ? new Turn.HangUp() : say("Up.")));
    rig.allowance().setRetries(0L).setTokens(40_000L);
    for (int probe = 0; probe < 5; probe++) {
      assertThat(rig.parked().getModels()).hasSize(1);
    }
    down.set(false);

    Report report = rig.report();

    assertThat(report.getSummary()).isEqualTo("Up.");
    assertThat(report.getUsage().getTokens() - rig.server().tokens()).isBetween(16_000L, 18_000L);
  }

  @Test
  void aRequestThatAloneIsHungUpOnFailsAndStaysCharged() {
    rig.serving(
        new ScriptedServer(
            Provider.OPENAI, r -> r.toString().contains("fault") ? new Turn.HangUp() : say("OK")));
    rig.allowance().setRetries(0L);

    assertThat(rig.failure().getDetail()).contains("answers other requests");
    assertThat(rig.run().control().usage().getTokens()).isBetween(32_000L, 34_000L);
  }

  @Test
  void aServerThatHasOnlyEverHungUpIsAWrongAddress() {
    assertThat(rig.playing(new Turn.HangUp()).failure().getError())
        .extracting(TaskError::getKind)
        .isEqualTo(ErrorClass.CONFIGURATION);
  }

  @ParameterizedTest
  @ValueSource(strings = {"{'code':502,'message':'upstream'}", "{'type':'api_error'}"})
  void aServerErrorInPlaceOfAStreamsFirstEventIsAnOutageToo(String error) {
    rig.playing(Turn.events("{'error':" + error + "}")).allowance().setRetries(0L);

    assertThat(rig.parked().getModels()).hasSize(1);
    assertThat(rig.run().control().usage().getTokens()).isZero();
  }

  @Test
  void aWrongAddressFailsAtOnce() {
    rig.playing(say("Never.")).server().close();

    TaskError error = rig.failure().getError();
    assertThat(error.getKind()).isEqualTo(ErrorClass.CONFIGURATION);
    assertThat(error.getMessage()).contains(rig.server().url().getAuthority());
  }

  @Test
  void aRequestThatAlwaysBreaksTheServerFailsAndPausesNothing() {
    rig.serving(
        new ScriptedServer(
            Provider.OPENAI, r -> r.toString().contains("fault") ? SERVER_ERROR : say("OK")));
    rig.allowance().setRetries(0L);

    assertThat(rig.failure().getDetail()).contains("answers other requests", "boom");
    assertThat(rig.run().backend().models().outages()).isEmpty();
    assertThat(rig.run().control().usage().getTokens()).isEqualTo(rig.server().tokens());
  }

  @Test
  void serverErrorsForEveryRequestAreAnOutage() {
    rig.playing(SERVER_ERROR).allowance().setRetries(0L);

    assertThat(rig.parked().getModels()).hasSize(1);
  }

  @Test
  void aFallbackAnswersAtItsOwnPriceAndWithinItsOwnLimits() {
    rig.playing(Fault.OVERLOADED).model("price", "{'input_per_mtok':100,'output_per_mtok':100}");
    withBackup("{'max_output_tokens':300,'price':{'input_per_mtok':2,'output_per_mtok':2}}");

    Report report = rig.report();
    assertThat(answeredBy()).containsExactly("backup");
    assertThat(report.getUsage().getCostMicros()).isEqualTo(2 * backup.tokens());
    assertThat(report.getUsage().getSteps()).isEqualTo(1);
    assertThat(backup.requests().getFirst().path("max_tokens").asInt()).isEqualTo(300);
  }

  @Test
  void theFirstModelIsUsedAgainOnceItIsBack() {
    backupSays = call("wait", "{}");
    rig.playing(Fault.OVERLOADED, say("Back."))
        .tool(
            Rig.spec("wait"),
            arguments -> {
              if (rig.made().size() == 2) {
                rig.run().backend().models().openProbes();
              }
              return ToolResult.of("Waited", PlainJson.parse("" + rig.made().size()));
            });
    withBackup("{}");

    assertThat(rig.report().getSummary()).isEqualTo("Back.");
    assertThat(answeredBy()).containsExactly("backup", "backup", "scripted");
    assertThat(rig.server().requests()).hasSize(2);
  }

  @Test
  void aTaskWaitsForAllItsModelsOnlyWhenAllAreDown() {
    backupSays = Fault.OVERLOADED;
    rig.playing(say("Never.")).server().close();
    withBackup("{}");
    assertThat(rig.parked().getModels()).hasSize(2);

    backupSays = say("Here.");
    assertThat(rig.report().getSummary()).isEqualTo("Here.");
  }

  @Test
  void aFallbackThatTheBudgetCannotPayForIsNotCalled() {
    rig.playing(Fault.OVERLOADED).model("price", "{'input_per_mtok':1,'output_per_mtok':1}");
    withBackup("{'price':{'input_per_mtok':900,'output_per_mtok':900}}");
    rig.allowance().setCostMicros(50_000L);

    assertThat(rig.parked().getModels()).hasSize(1);
    assertThat(backup.requests()).isEmpty();
  }

  @Test
  void aCostCapNeedsAPriceOfEachFallback() {
    rig.playing(say("Never.")).model("price", "{'input_per_mtok':1,'output_per_mtok':1}");
    withBackup("{}");
    rig.allowance().setCostMicros(50_000L);

    assertThat(rig.failure().getDetail()).contains("'backup' has no price");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "{'fallback':['defualt']} | default",
        "{'fallback':['default']} | the fallbacks form a cycle",
        "{'images':false}        | needs images: true too",
        "{'context_tokens':8000}  | has room for 6000 tokens, but a prompt for 'default' may have"
      })
  void aFallbackThatCannotWorkIsRefusedAtTheStart(String entry, String problem) {
    rig.playing(say("Never.")).model("images", "true");
    withBackup(entry);

    assertThatThrownBy(rig::run)
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContainingAll(".fallback", problem);
  }

  @Test
  void aForkGivesUpOnAnOutage() throws InterruptedException {
    rig.playing(say("Done.")).report();
    byte[] yaml = ("models: {m: " + backup.config() + "}").getBytes(StandardCharsets.UTF_8);
    ConfigNode root = ConfigFile.parse(yaml, Path.of("muster.yaml"), Map.of());
    ModelConfig config = new Models(root).find("m", root);

    Fork fork =
        Fork.of(
            rig.recording(),
            null,
            config,
            (prompt, deltas) -> {
              throw new ModelException(
                  ModelException.Kind.UNAVAILABLE, "busy", Duration.ofMinutes(5), 429);
            },
            (tool, call) -> Optional.empty());
    assertThat(fork.failure()).contains("The model scripted is down: busy");
  }

  private void withBackup(String json) {
    ObjectNode entry = backup.config().put("name", "backup");
    entry.setAll((ObjectNode) PlainJson.parse(json.replace('\'', '"')));
    rig.otherModel("backup", entry).model("fallback", "['backup']");
  }

  private List<String> answeredBy() {
    Recording recording = rig.recording();
    return recording.steps().stream()
        .filter(Recording::isModelCall)
        .map(step -> recording.read(step.getResult()).path("model").asText())
        .toList();
  }
}
