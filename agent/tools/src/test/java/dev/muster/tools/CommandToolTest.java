package dev.muster.tools;

import static dev.muster.tools.ToolBench.error;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolError;
import dev.muster.api.ToolResult;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.ErrorClass;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class CommandToolTest {
  @TempDir Path folder;

  private ToolBench bench(String script, String settings) throws IOException {
    ToolBench.script(folder.resolve("t.sh"), script);
    String yaml = "tools: {t: {description: Use it., command: [./t.sh], %s}}".formatted(settings);
    return new ToolBench(folder, yaml, Map.of("TOKEN", "s3cret-value", "OTHER", "unasked"));
  }

  @Test
  void argumentsArriveOnStdinWithTheKey() throws Exception {
    var bench =
        bench("printf '{\"key\":\"%s\",\"got\":%s}' \"$MUSTER_IDEMPOTENCY_KEY\" \"$(cat)\"", "");
    ToolCall call = bench.callOf("{'title':'$(echo x)'}");
    JsonNode output = bench.tool("t").call(call).output();
    assertThat(output.path("got")).isEqualTo(call.arguments());
    assertThat(output.path("key").asText()).isEqualTo(call.idempotencyKey());
  }

  @Test
  void aProgramNamesItsPictureAndAMissingOneFailsNothing() throws Exception {
    String print = "echo '{\"image_file\": \"chart.gif\"}'";
    ToolResult missing = bench(print, "").call("t", "{}");
    assertThat(missing.succeeded()).isTrue();
    assertThat(missing.hint()).contains("chart.gif is not a file");

    var bench = bench("printf GIF89a > chart.gif; " + print, "");
    assertThat(bench.call("t", "{}").images())
        .singleElement()
        .satisfies(
            image -> assertThat(bench.get(image.reference())).asString().isEqualTo("GIF89a"));
  }

  @Test
  void outputThatIsAlmostJsonKeepsItsFieldsAndSaysWhatWasWrong() throws Exception {
    ToolResult result =
        bench("echo warming up; echo '{\"n\": 1, \"mean\": NaN}'", "").call("t", "{}");

    assertThat(result.succeeded()).isTrue();
    assertThat(result.output()).hasToString("{\"n\":1,\"mean\":null}");
    assertThat(result.summary()).contains("mean is NaN", "warming up");
  }

  @Test
  void aToolIsTakenAsIrreversibleUntilItSaysOtherwise() throws IOException {
    assertThat(bench("", "").tool("t").spec().approval()).isTrue();
    assertThat(bench("", "idempotent: true").tool("t").spec().approval()).isFalse();
    assertThat(bench("", "undo: [./t.sh]").tool("t").spec().approval()).isFalse();
    assertThat(bench("", "effect: none, approval: {expires: 1m}").tool("t").spec().approval())
        .isTrue();
  }

  @ParameterizedTest
  @CsvSource({
    "exit 75, TRANSIENT, exit_75",
    "exit 2, SEMANTIC, exit_2",
    "kill -9 $$, CRASHED, outcome_unknown"
  })
  void theEndingGivesTheErrorClass(String script, ErrorClass kind, String code) throws Exception {
    ToolError error = error(bench("echo why >&2; " + script, "").call("t", "{}"));
    assertThat(error.errorClass()).isEqualTo(kind);
    assertThat(error.code()).isEqualTo(code);
    assertThat(error.cause()).endsWith("why");
  }

  @Test
  void exitStatusesCanBeGivenClasses() throws IOException {
    assertThat(bench("", "errors: {2: bad_arguments}").tool("t").spec().errors())
        .isEqualTo(Map.of("exit_2", ErrorClass.BAD_ARGUMENTS));
  }

  @Test
  void aLargeOutputIsNoError() throws Exception {
    ToolResult result = bench("head -c 17000000 /dev/zero | tr '\\0' x", "").call("t", "{}");
    assertThat(result.succeeded()).isTrue();
    assertThat(result.summary()).contains("status 0", "17000000 bytes");
  }

  @Test
  void onlyASilentStatusCheckMeansNotDone() throws Exception {
    var bench = bench("echo '{\"id\":7}'", "status_check: [./t.sh]");
    Tool tool = bench.tool("t");
    ToolCall call = bench.callOf("{}");
    assertThat(tool.checkStatus(call).orElseThrow().output().path("id").asInt()).isEqualTo(7);
    ToolBench.script(folder.resolve("t.sh"), "exit 1");
    assertThat(tool.checkStatus(call)).isEmpty();
    ToolBench.script(folder.resolve("t.sh"), "echo Traceback >&2; exit 1");
    assertThatThrownBy(() -> tool.checkStatus(call)).hasMessageContaining("Traceback");
  }

  @Test
  void undoSeesTheCallAndItsOutput() throws Exception {
    var bench = bench("cat", "undo: [./t.sh]");
    ToolResult undone =
        bench.tool("t").undo(bench.callOf("{'a':1}"), ToolResult.of("", TextNode.valueOf("id")));
    assertThat(undone.output()).hasToString("{\"arguments\":{\"a\":1},\"output\":\"id\"}");
  }

  @Test
  void aSecretReachesOnlyTheToolThatAsksAndIsHiddenInItsOutput() throws Exception {
    assertThat(
            bench("echo \"<$TOKEN$OTHER>\"", "secrets: [TOKEN]").call("t", "{}").output().asText())
        .isEqualTo("<[TOKEN]>");
    assertThat(bench("echo \"<$TOKEN>\"", "").call("t", "{}").output().asText()).isEqualTo("<>");
  }

  @Test
  void aToolWhoseCredentialsFailIsLeftOut() throws IOException {
    ToolCatalog refused =
        bench("echo \"bad $TOKEN\" >&2; exit 1", "secrets: [TOKEN], credential_check: [./t.sh]")
            .catalog;
    assertThat(refused.tools()).noneMatch(tool -> tool.spec().name().equals("t"));
    assertThat(refused.whyUnavailable("t")).hasValue("its credential check failed: bad [TOKEN]");
    assertThat(bench("", "secrets: [ABSENT]").catalog.whyUnavailable("t"))
        .hasValue("the environment has no ABSENT");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "idempotant: true | did you mean 'idempotent'",
        "effect: none, undo: [./t.sh] | nothing to undo",
        "input: {type: string} | type: object",
        "approval: {required: false, expires: 1h} | has no effect",
        "status_check: [./absent.sh] | tools.t.status_check"
      })
  void aSettingThatCannotWorkIsNamed(String settings, String message) {
    assertThatThrownBy(() -> bench("", settings))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(message);
  }
}
