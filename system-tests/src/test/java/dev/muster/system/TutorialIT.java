package dev.muster.system;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.infra.Ports;
import dev.muster.models.Provider;
import dev.muster.models.ScriptedServer;
import dev.muster.models.Turn;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * Types the tutorial's {@code sh} blocks into one shell, and expects the {@code text} block that
 * follows each, in which an ellipsis stands for anything.
 */
@Tag("full")
class TutorialIT {
  private static final Pattern STEP =
      Pattern.compile("(?s)```sh\n(.*?)```(?:(?:(?!```).)*```text\n(.*?)```)?");
  private static final Pattern APPROVAL = Pattern.compile("muster approve \\w+");
  private static final String PROMPT = "[next command]";
  private static final String FAILED = "A_COMMAND_FAILED";

  @Test
  void theRefundIsMadeOnceThroughAKill(@TempDir Path folder) throws IOException {
    int port = Ports.claim(0);
    String server = "http://127.0.0.1:" + port;
    String dev =
        "export MUSTER_SERVER=%s; muster dev --kafka-port 0 --port %d &".formatted(server, port);
    String page =
        Folders.read(MusterProcess.CHECKOUT.resolve("docs/tutorial.md"))
            .replace("muster dev &", dev)
            .replace("http://127.0.0.1:7700", server);
    try (var model = new ScriptedServer(Provider.OPENAI, TutorialIT::answer);
        var shell =
            MusterProcess.launch(
                "tutorial",
                MusterProcess.CHECKOUT,
                Map.of(
                    "TMPDIR",
                    folder.toString(),
                    "MODEL_PROVIDER",
                    "openai",
                    "MODEL_URL",
                    model.url().toString(),
                    "MODEL_API_KEY",
                    ScriptedServer.KEY),
                List.of("bash"))) {
      shell.type("exec 2>&1; trap 'echo " + FAILED + "' ERR");
      try {
        STEP.matcher(page).results().forEach(step -> follow(shell, step));
      } finally {
        ProcessHandle.of(shell.pid()).stream()
            .flatMap(ProcessHandle::descendants)
            .forEach(ProcessHandle::destroyForcibly);
      }

      assertThat(model.requests()).as("doctor's call, and the task's two").hasSize(3);
    }
    try (var files = Files.walk(folder)) {
      assertThat(files.filter(file -> file.endsWith("refunds.log")).map(Folders::read))
          .containsExactly("{\"order_number\":1043}\n");
    }
  }

  private static void follow(MusterProcess shell, MatchResult step) {
    String commands =
        APPROVAL
            .matcher(shell.output())
            .results()
            .findFirst()
            .map(shown -> step.group(1).replace("muster approve ID", shown.group()))
            .orElse(step.group(1));
    Pattern expected = shown(step.group(2) == null ? "" : step.group(2));
    int start = shell.output().length();
    enter(shell, commands);
    boolean repeated = commands.startsWith("muster why");
    if (repeated || commands.endsWith("&\n")) {
      Patience.until(
          commands + " prints " + step.group(2),
          () -> {
            if (repeated) {
              enter(shell, commands);
            }
            String printed = shell.output().substring(start);
            return printed.contains(FAILED) || expected.matcher(printed).find();
          });
    }
    assertThat(shell.output().substring(start))
        .as(commands)
        .doesNotContain(FAILED)
        .containsPattern(expected);
  }

  private static void enter(MusterProcess shell, String commands) {
    String prompt = PROMPT + shell.output().length() + ";";
    shell.type(commands + "echo '" + prompt + "'");
    shell.awaitOutput(prompt);
  }

  /** The lines in their order, with anything between them. */
  private static Pattern shown(String lines) {
    return Pattern.compile(
        Arrays.stream(lines.split("[\n…]")).map(Pattern::quote).collect(joining(".*?")),
        Pattern.DOTALL);
  }

  private static Turn answer(JsonNode request) {
    return request.findValuesAsText("role").contains("tool")
        ? Turn.say("Order 1043 has been refunded.")
        : Turn.call(request.at("/tools/0/function/name").asText(), "{'order_number':1043}");
  }
}
