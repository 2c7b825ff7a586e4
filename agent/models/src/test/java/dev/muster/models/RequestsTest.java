package dev.muster.models;

import static dev.muster.models.ModelFixtures.LOOK;
import static dev.muster.models.ModelFixtures.answered;
import static dev.muster.models.ModelFixtures.config;
import static dev.muster.models.ModelFixtures.json;
import static dev.muster.models.ModelFixtures.model;
import static dev.muster.models.ModelFixtures.prompt;
import static dev.muster.models.ModelFixtures.request;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What goes on the wire. Entries with a vendor's address are never connected. */
class RequestsTest {
  private static final JsonNode SCHEMA =
      json(
          "{'type':'object','properties':{'a':{'type':'number'},'b':{'type':'string'}},'required':['a']}");

  private static String entry(Object provider, String more) {
    return "{provider: %s, name: m, api_key_env: K, %s}".formatted(provider, more);
  }

  private static Prompt forOutput(Prompt.Function... tools) {
    return new Prompt("", List.of(tools), List.of(new Prompt.User("Go.")), 100, SCHEMA);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      base_url: "https://api.openai.com/v1"                          | max_output_tokens
      base_url: "https://eu.api.openai.com/v1"                       | max_output_tokens
      base_url: "https://eu.api.openai.com/v1", options: {seed: 1}   | max_completion_tokens
      max_tokens_field: max_tokens                                   | max_tokens
      base_url: "https://a.openai.azure.com/openai/v1"               | max_completion_tokens
      base_url: "https://a.cognitiveservices.azure.com/x?api-version=1" | max_completion_tokens
      base_url: "https://api.openai.com.example.org/v1"              | max_tokens
      """)
  void theHostDecidesTheFormatAndTheNameOfTheLimit(String settings, String field) {
    assertThat(request(entry("openai", settings), prompt()).path(field).asInt()).isEqualTo(100);
  }

  @Test
  void optionsMoveToTheirPlaceInResponsesAndLeaveTheFormatThere() {
    JsonNode body =
        request(entry("openai", "options: {reasoning_effort: low, verbosity: low}"), forOutput());

    assertThat(body.path("reasoning")).isEqualTo(json("{'effort':'low'}"));
    assertThat(body.path("text").fieldNames()).toIterable().containsExactly("format", "verbosity");
    assertThat(body.has("reasoning_effort")).isFalse();
  }

  @ParameterizedTest
  @CsvSource({
    "openai, http://localhost/v1, /response_format/json_schema/schema, false",
    "openai-responses, http://localhost/v1, /text/format/schema, false",
    "anthropic, http://localhost/v1, /output_config/format/schema, false",
    "openai, https://api.openai.com/v1, /text/format/schema, true",
    "anthropic, https://api.anthropic.com/v1, /output_config/format/schema, true"
  })
  void onlyAVendorsOwnServerGetsASchemaBesideTools(
      String provider, String url, String place, boolean besideTools) {
    String entry = entry(provider, "base_url: '" + url + "'");

    assertThat(request(entry, forOutput()).at(place + "/properties/a/type").asText())
        .isEqualTo("number");
    assertThat(request(entry, forOutput(LOOK)).at(place).isObject()).isEqualTo(besideTools);
  }

  @Test
  void aFormatInTheOptionsIsLeftAlone() {
    String entry = entry("openai", "options: {response_format: {type: json_object}}");

    assertThat(request(entry, forOutput()).path("response_format"))
        .isEqualTo(json("{'type':'json_object'}"));
  }

  @Test
  void aNullThatStrictModeForcedIsTakenOutOfTheAnswer() throws Exception {
    try (var server =
        ScriptedServer.playing(Provider.OPENAI, Turn.say("{\"a\":1.50,\"b\":null}"))) {
      assertThat(model(server).complete(forOutput()).text()).isEqualTo("{\"a\":1.50}");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "OPENAI,400,Bad request",
    "OPENAI,500,Failed to parse grammar",
    "OPENAI_RESPONSES,422,No",
    "ANTHROPIC,400,No"
  })
  void aServerThatRefusesTheSchemaIsAskedWithoutIt(Provider provider, int status, String words)
      throws Exception {
    try (var server =
        new ScriptedServer(
            provider,
            body ->
                body.toString().contains("json_schema")
                    ? Turn.raw(status, words)
                    : Turn.say("{}"))) {
      assertThat(model(server).complete(forOutput()).text()).isEqualTo("{}");
      assertThat(server.requests()).hasSize(2);
    }
  }

  @ParameterizedTest
  @EnumSource
  void anEmptySystemPromptIsNotSent(Provider provider) {
    assertThat(request(entry(provider, "base_url: 'http://localhost'"), forOutput()).toString())
        .doesNotContain("system", "instructions");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "{'type':'text','text':' '},", "{'type':'text','text':'Well'},"})
  void thinkingThatEndsAReplyDoesNotGoBackToAnthropic(String before) {
    JsonNode raw =
        json("[" + before + "{'type':'thinking','thinking':'Hm'},{'type':'redacted_thinking'}]");
    var cut = new Reply("", List.of(), Reply.Finish.TRUNCATED, raw, null, "anthropic/messages/m");

    JsonNode messages =
        request(entry("anthropic", ""), prompt(answered(cut), new Prompt.User("On.")))
            .path("messages");

    assertThat(messages.toString()).doesNotContain("thinking");
    assertThat(messages).hasSize(before.contains("Well") ? 3 : 1);
  }

  @ParameterizedTest
  @EnumSource
  void onlyTheModelThatMadeATurnGetsItsReasoningBack(Provider first) throws Exception {
    Reply reply;
    try (var server =
        ScriptedServer.playing(first, Turn.say("Let me see.").and("look", "{'q':'x7'}"))) {
      reply = model(server).complete(prompt());
    }
    var fromOldJournal = new Reply(reply.text(), reply.calls(), reply.finish(), reply.raw(), null);
    for (Provider next : Provider.values()) {
      try (var server = ScriptedServer.playing(next, Turn.say("Done."))) {
        model(server).complete(prompt(answered(reply)));
        model(server).complete(prompt(answered(fromOldJournal)));
        model(server.config().put("name", "other")).complete(prompt(answered(reply)));

        assertThat(server.requests())
            .map(JsonNode::toString)
            .allSatisfy(body -> assertThat(body).contains("Let me see.", "x7", "seen"))
            .map(body -> body.contains("signed"))
            .containsExactly(next == first, next == first, false);
      }
    }
  }

  @Test
  void geminiIsToldThatAnotherModelsCallIsUnsigned() {
    var call = new Reply.Call("functions.look:0", "look", "{");
    var foreign = new Reply("", List.of(call), Reply.Finish.COMPLETE, json("[]"), null, "other");
    String entry = entry("openai", "base_url: 'https://generativelanguage.googleapis.com/v1'");

    JsonNode sent = request(entry, prompt(answered(foreign))).at("/messages/2/tool_calls/0");

    assertThat(sent.path("id").asText()).matches("[a-z0-9]{9}");
    assertThat(sent.at("/function/arguments").asText()).isEqualTo("{}");
    assertThat(sent.at("/extra_content/google/thought_signature").asText())
        .isEqualTo("skip_thought_signature_validator");
  }

  @Test
  void theDefaultOutputLeavesRoomToReason() {
    assertThat(config(entry("anthropic", "")).maxOutputTokens()).isEqualTo(16_000);
    assertThat(config(entry("anthropic", "context_tokens: 8192")).maxOutputTokens())
        .isEqualTo(2048);
  }
}
