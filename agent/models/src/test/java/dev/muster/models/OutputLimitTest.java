package dev.muster.models;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The default limit on a reply gives way to a server or a lane that allows less. */
class OutputLimitTest {
  private static final Prompt PROMPT =
      new Prompt("", List.of(), List.of(new Prompt.User("Go.")), 16_000);

  private static ScriptedServer allowing(int most, int status, String refusal) {
    return new ScriptedServer(
        Provider.OPENAI,
        request -> {
          int asked = request.path("max_tokens").asInt();
          return asked > most ? Turn.raw(status, refusal.formatted(asked)) : Turn.say("Here.");
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          8192 | 400 | Invalid max_tokens value, the valid range is [1, 8192]     | 16000 8000 8000
          4096 | 400 | %d > 4096, the maximum allowed number of output tokens     | 16000 8000 4000 4000
          8192 | 400 | The maximum context length is 8192; %d in the completion   | 16000 8000 16000 8000
          9000 | 413 | Request too large for m on tokens per minute               | 16000 8000 16000 8000
          9000 | 402 | This request requires more credits, or fewer max_tokens    | 16000 8000 16000 8000
          """)
  void aRefusedDefaultIsHalvedAndOnlyTheModelsOwnLimitIsRemembered(
      int most, int status, String refusal, String asked) throws InterruptedException {
    try (var server = allowing(most, status, refusal)) {
      Model model = ModelFixtures.model(server);

      assertThat(model.complete(PROMPT).text()).isEqualTo("Here.");
      assertThat(model.complete(PROMPT).text()).isEqualTo("Here.");

      assertThat(server.requests())
          .extracting(request -> request.path("max_tokens").asText())
          .containsExactly(asked.split(" ", -1));
    }
  }

  @Test
  void aLimitThatTheUserSetIsNeverLowered() {
    try (var server = allowing(8192, 400, "max_tokens is too large")) {
      Model model = ModelFixtures.model(server.config().put("max_output_tokens", 16_000));

      assertThatThrownBy(() -> model.complete(PROMPT)).hasMessageContaining("is too large");
      assertThat(server.requests()).hasSize(1);
    }
  }

  @ParameterizedTest
  @CsvSource({"max_tokens is not supported, 3", "prompt is too long, 1", "no such model, 1"})
  void aRefusalThatNoShorterReplyCuresStands(String refusal, int requests) {
    try (var server = allowing(0, 400, refusal)) {
      assertThatThrownBy(() -> ModelFixtures.model(server).complete(PROMPT))
          .isInstanceOf(ModelException.class);
      assertThat(server.requests()).hasSize(requests);
    }
  }

  @ParameterizedTest
  @CsvSource({"10000/m, 4096", "80000/m, 10000", "2000000/m, 16000"})
  void theDefaultLeavesRoomInALane(String tokens, int limit) {
    String yaml =
        """
        lanes: {slow: {tokens: %s}}
        models: {m: {provider: openai, name: m, base_url: "http://127.0.0.1:1", lane: slow}}
        """
            .formatted(tokens);
    ConfigNode root = ConfigFile.parse(yaml.getBytes(UTF_8), Path.of("muster.yaml"), Map.of());

    assertThat(new Models(root).find("m", root).maxOutputTokens()).isEqualTo(limit);
  }
}
