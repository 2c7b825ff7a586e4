package dev.muster.models;

import static dev.muster.models.ModelFixtures.answered;
import static dev.muster.models.ModelFixtures.config;
import static dev.muster.models.ModelFixtures.failure;
import static dev.muster.models.ModelFixtures.model;
import static dev.muster.models.ModelFixtures.prompt;
import static dev.muster.models.ModelFixtures.request;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.ModelException.Kind;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.TokenUsage;
import dev.muster.models.Turn.Fault;
import dev.muster.schemas.common.InvalidInputException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class HttpModelTest {
  @ParameterizedTest
  @EnumSource
  void sendsRawMessagesBackWithFreshIdsAndParseableArguments(Provider provider) throws Exception {
    try (var server =
        ScriptedServer.playing(provider, Turn.call("look", "").and("look", "{'broken"))) {
      Reply first = model(server).complete(prompt());
      Reply second = model(server).complete(prompt(answered(first), new Prompt.User("More.")));

      assertThat(first.calls())
          .extracting(Reply.Call::arguments)
          .containsExactly("{}", "{\"broken");
      assertThat(Stream.concat(first.calls().stream(), second.calls().stream()).map(Reply.Call::id))
          .doesNotHaveDuplicates()
          .doesNotContain("");
      assertThat(server.requests().getLast().toString())
          .contains("signed")
          .doesNotContain("broken");
    }
  }

  @ParameterizedTest
  @EnumSource
  void tellsTruncationAndMissingUsage(Provider provider) throws Exception {
    try (var server = ScriptedServer.playing(provider, Turn.say("Half").cut().withoutUsage())) {
      Reply reply = model(server).complete(prompt());

      assertThat(reply.text()).isEqualTo("Half");
      assertThat(reply.finish()).isEqualTo(Reply.Finish.TRUNCATED);
      assertThat(reply.usage()).isNull();
    }
  }

  @ParameterizedTest
  @EnumSource
  void classifiesEachFaultAndNeverRetries(Provider provider) {
    Map<Turn, Kind> expected =
        Map.of(
            Fault.RATE_LIMIT,
            Kind.UNAVAILABLE,
            Fault.OVERLOADED,
            Kind.UNAVAILABLE,
            Fault.QUOTA,
            Kind.QUOTA,
            Fault.BAD_KEY,
            Kind.CREDENTIALS,
            Fault.OVERFLOW,
            Kind.CONTEXT_OVERFLOW,
            Fault.DROP,
            Kind.LOST,
            Turn.raw(200, "{}"),
            Kind.EMPTY,
            Turn.raw(200, "<html>"),
            Kind.LOST,
            Turn.raw(403, "no"),
            Kind.PERMISSION,
            Turn.raw(404, "no such model"),
            Kind.REJECTED);
    expected.forEach(
        (turn, kind) -> {
          try (var server = ScriptedServer.playing(provider, turn)) {
            ModelException failure = failure(model(server));

            assertThat(failure.kind()).as("%s", turn).isEqualTo(kind);
            assertThat(failure.retryAfter())
                .isEqualTo(turn == Fault.RATE_LIMIT ? Duration.ofSeconds(1) : null);
            assertThat(failure.isUnreachable()).isFalse();
            assertThat(failure).hasMessageNotContaining(ScriptedServer.KEY);
            assertThat(server.requests()).hasSize(1);
          }
        });
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      OPENAI | {'choices':[{'message':{'content':'a'}}],'usage':{'prompt_tokens':1000,'completion_tokens':10,'prompt_tokens_details':{'cached_tokens':700,'cache_write_tokens':200}}}
      OPENAI_RESPONSES | {'output':[],'usage':{'input_tokens':1000,'output_tokens':10,'input_tokens_details':{'cached_tokens':700,'cache_write_tokens':200}}}
      ANTHROPIC | {'content':[],'usage':{'input_tokens':100,'output_tokens':10,'cache_read_input_tokens':700,'cache_creation_input_tokens':200}}
      """)
  void countsCachedTokensAsInputAndPricesThemApart(Provider provider, String body)
      throws Exception {
    try (var server = ScriptedServer.playing(provider, Turn.raw(200, body))) {
      TokenUsage tokens = requireNonNull(model(server).complete(prompt()).usage());
      Price price = new Price(4.0, 20.0, 0.5, null, null);

      assertThat(tokens).isEqualTo(new TokenUsage(1000, 10, 700, 200));
      assertThat(price.costMicros(tokens)).isEqualTo(400 + 350 + 1000 + 200);
      assertThat(price.worstCaseMicros(1000, 10)).isEqualTo(5200);
    }
  }

  @ParameterizedTest
  @CsvSource({"429,false", "503,false", "529,false", "500,true", "502,true"})
  void tellsABusyProviderFromOneThatFailed(int status, boolean failed) {
    try (var server = ScriptedServer.playing(Provider.OPENAI, Turn.raw(status, "no"))) {
      assertThat(failure(model(server)).isServerError()).isEqualTo(failed);
    }
  }

  @Test
  void marksAnthropicPromptsForCaching() {
    JsonNode request = request("{provider: anthropic, name: m, api_key_env: K}", prompt());

    assertThat(request.at("/system/0/cache_control/type").asText()).isEqualTo("ephemeral");
    assertThat(request.at("/cache_control/type").asText()).isEqualTo("ephemeral");
  }

  @Test
  void saysWhenNoServerAnswers() {
    Model model;
    try (var server = ScriptedServer.playing(Provider.OPENAI, Turn.say("a"))) {
      model = model(server);
    }

    assertThat(failure(model)).hasMessageContaining("no model server answers at http://127.0.0.1");
    assertThat(failure(model).isUnreachable()).isTrue();
  }

  @Test
  void namesTheVariableOfAMissingKeyBeforeCalling() {
    try (var server = ScriptedServer.playing(Provider.OPENAI, Turn.say("a"))) {
      ObjectNode entry =
          server.config().put("base_url", server.url().toString().replace("http:", "https:"));

      assertThat(failure(new HttpModel(config(entry), Map.of())))
          .hasMessageContaining("set MODEL_KEY");
    }
  }

  @ParameterizedTest
  @CsvSource({"1500,500", "1010,10", "0,10"})
  void countsReasoningThatOnlyTheTotalShows(int total, long output) throws Exception {
    String body =
        "{'choices':[{'message':{}}],'usage':{'prompt_tokens':1000,'completion_tokens':10,'total_tokens':%d}}";
    try (var server =
        ScriptedServer.playing(Provider.OPENAI, Turn.raw(200, body.formatted(total)))) {
      assertThat(model(server).complete(prompt()).usage())
          .isEqualTo(new TokenUsage(1000, output, 0, 0));
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      openai    | '' | 272000 | 273000
      openai    | '' | 272001 | 545502
      anthropic | '' | 272001 | 273001
      anthropic | long_context: {above_tokens: 1000, input_factor: 3, output_factor: 2} | 2000 | 8000
      """)
  void aLongCallIsPricedAtTheDearerRateAsAWhole(
      String provider, String rate, long input, long micros) {
    String entry =
        "{provider: %s, name: m, api_key_env: K, price: {input_per_mtok: 1, output_per_mtok: 10, cache_write_per_mtok: 1, %s}}";
    Price price = requireNonNull(config(entry.formatted(provider, rate)).price());

    assertThat(price.costMicros(new TokenUsage(input, 100, 500, 0))).isEqualTo(micros);
    assertThat(price.worstCaseMicros(input, 100)).isEqualTo(micros);
  }

  @Test
  void aCallWithoutItsResultCannotBePutInAPrompt() {
    Reply reply =
        new Reply(
            "",
            List.of(new Reply.Call("a", "look", "{}")),
            Reply.Finish.COMPLETE,
            NullNode.getInstance(),
            null);

    assertThatThrownBy(() -> new Prompt.Exchange(reply, List.of()))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {provider: antropic, name: a} | anthropic
      {provider: openai, name: a} | give api_key_env
      {provider: openai, name: a, api_key_env: sk-123} | not the key itself
      {provider: openai, name: a, base_url: "localhost:8080"} | http or https
      {provider: openai, name: a, api_key_env: K, price: {input_per_mtok: 1}} | output_per_mtok
      {provider: openai, name: a, api_key_env: K, api_key_command: [cat]} | not both
      {provider: openai, name: a, api_key_command: [./no-such]} | there is no file
      {provider: openai, name: a, api_key_env: K, headers: {Host: b}} | headers cannot set
      {provider: openai, name: a, api_key_env: K, headers: {X-Team: "é"}} | one line of ASCII
      {provider: openai, name: a, base_url: "https://a:b@localhost"} | cannot hold a password
      {provider: openai, name: a, api_key_env: K, options: {stream: true}} | options cannot set
      {provider: openai, name: a, api_key_env: K, context_tokens: 10, max_output_tokens: 10} | below context_tokens
      """)
  void refusesSettingsThatCannotWork(String entry, String message) {
    assertThatThrownBy(() -> config(entry))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining("models.m")
        .hasMessageContaining(message);
  }
}
