package dev.muster.models;

import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.models.ModelCheck.Finding;
import dev.muster.models.ModelCheck.Level;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class ModelCheckTest {
  private static final Turn CALL = Turn.call("get_weather", "{'city':'Oslo'}");

  private static List<Finding> check(ScriptedServer server, String key) throws Exception {
    return new Models(ModelFixtures.file(server.config(), Map.of("MODEL_KEY", key))).check("m");
  }

  private static void assertFinds(ScriptedServer server, String key, Level level, String words)
      throws Exception {
    try (server) {
      Finding last = check(server, key).getLast();

      assertThat(last.message()).contains(words).doesNotContain(key);
      assertThat(last.level()).isEqualTo(level);
      assertThat(server.requests()).hasSize(1);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aModelThatCallsTheToolIsFine(Provider provider) throws Exception {
    assertFinds(
        ScriptedServer.playing(provider, CALL), ScriptedServer.KEY, Level.OK, "calls tools");
  }

  @Test
  void namesTheVariableOfAWrongKey() throws Exception {
    assertFinds(
        ScriptedServer.playing(Provider.ANTHROPIC, CALL),
        "sk-other",
        Level.FAILED,
        "the key in MODEL_KEY");
  }

  @Test
  void suggestsTheNameThatTheServerKnows() throws Exception {
    var server =
        ScriptedServer.playing(Provider.OPENAI, Turn.raw(404, "no such model"))
            .offering("/v1/models", "{'data':[{'id':'scripted2'}]}");

    assertFinds(server, ScriptedServer.KEY, Level.FAILED, "did you mean 'scripted2'");
  }

  @ParameterizedTest
  @CsvSource({"35,FAILED,drops tools", "300,WARNING,did not call the tool"})
  void tellsADroppedToolFromAnIgnoredOne(int counted, Level level, String words) throws Exception {
    Turn answer =
        Turn.raw(200, ScriptedWire.reply(Provider.OPENAI, Turn.say("Sunny."), counted, 3));

    assertFinds(ScriptedServer.playing(Provider.OPENAI, answer), ScriptedServer.KEY, level, words);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      /props     | {'default_generation_settings':{'n_ctx':4096}}                          | FAILED | 4096
      /api/ps    | {'models':[{'name':'scripted:latest','context_length':2048}]}           | FAILED | 2048
      /v1/models | {'data':[{'id':'a','max_model_len':9},{'id':'scripted','max_model_len':100000}]} | OK | 100000
      """)
  void comparesTheServersContextWithTheConfiguredOne(
      String path, String body, Level level, int tokens) throws Exception {
    assertFinds(
        ScriptedServer.playing(Provider.OPENAI, CALL).offering(path, body),
        ScriptedServer.KEY,
        level,
        "context is " + tokens);
  }
}
