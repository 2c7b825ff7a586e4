package dev.muster.models;

import static dev.muster.models.ModelFixtures.answered;
import static dev.muster.models.ModelFixtures.failure;
import static dev.muster.models.ModelFixtures.json;
import static dev.muster.models.ModelFixtures.model;
import static dev.muster.models.ModelFixtures.prompt;
import static org.assertj.core.api.Assertions.assertThat;

import dev.muster.api.Delta;
import dev.muster.api.Delta.Kind;
import dev.muster.api.Model;
import dev.muster.api.ModelException;
import dev.muster.api.Reply;
import dev.muster.api.TokenUsage;
import dev.muster.schemas.json.PlainJson;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class StreamingTest {
  private static final Turn.Say SAID = Turn.say("Grüße").and("look", "{'q':1}").and("look", "{}");

  private static List<String> events(Provider provider) {
    return ScriptedStream.of(provider, PlainJson.parse(ScriptedWire.reply(provider, SAID, 9, 5)));
  }

  private static Reply replyTo(Provider provider, Turn turn) throws InterruptedException {
    try (var server = ScriptedServer.playing(provider, turn)) {
      return model(server).complete(prompt());
    }
  }

  private static ModelException failureOf(Provider provider, Turn turn) {
    try (var server = ScriptedServer.playing(provider, turn)) {
      return failure(model(server));
    }
  }

  @ParameterizedTest
  @EnumSource
  void aStreamedReplyIsShownInPiecesAndEqualsAWholeOne(Provider provider) throws Exception {
    List<Delta> deltas = new ArrayList<>();
    try (var server = ScriptedServer.playing(provider, SAID)) {
      Reply streamed = model(server).complete(prompt(), deltas::add);
      Reply whole = model(server.config().put("stream", false)).complete(prompt(), deltas::add);

      assertThat(server.requests())
          .extracting(body -> body.has("stream"))
          .containsExactly(true, false);
      assertThat(streamed.raw()).isEqualTo(whole.raw());
      assertThat(streamed.calls()).isEqualTo(whole.calls());
      assertThat(streamed.text()).isEqualTo("Grüße");
      assertThat(streamed.usage()).extracting(TokenUsage::output).isEqualTo(20L);
    }
    assertThat(deltas)
        .containsExactly(
            new Delta(Kind.TEXT, "Gr"),
            new Delta(Kind.TEXT, "üße"),
            new Delta(Kind.CALL, "look"),
            new Delta(Kind.ARGUMENTS, "{\"q"),
            new Delta(Kind.ARGUMENTS, "\":1}"),
            new Delta(Kind.CALL, "look"),
            new Delta(Kind.ARGUMENTS, "{"),
            new Delta(Kind.ARGUMENTS, "}"));
  }

  @ParameterizedTest
  @EnumSource
  void aStreamThatEndsBeforeItsStopReasonIsLostWhereverItIsCut(Provider provider) {
    List<String> events = events(provider);
    // In Chat Completions, the usage and a closing mark follow the stop reason.
    int needed = events.size() - (provider == Provider.OPENAI ? 2 : 0);
    for (int sent = 1; sent < needed; sent++) {
      assertThat(
              failureOf(provider, new Turn.Events(events.subList(0, sent), Duration.ZERO)).kind())
          .as("after %d events", sent)
          .isEqualTo(ModelException.Kind.LOST);
    }
  }

  @Test
  void theTimeoutCountsFromTheLastChunk() throws Exception {
    List<String> events = new ArrayList<>(Collections.nCopies(14, ": working\r\n\r\n"));
    events.addAll(events(Provider.OPENAI));
    try (var server =
        ScriptedServer.playing(Provider.OPENAI, new Turn.Events(events, Duration.ofMillis(100)))) {
      assertThat(model(server.config().put("timeout", "2s")).complete(prompt()).text())
          .isEqualTo("Grüße");
    }
  }

  @Test
  void aServerThatOnlyEverPingsHasStalled() {
    var pings =
        new Turn.Events(
            Collections.nCopies(5000, "data: {\"type\":\"ping\"}\n\n"), Duration.ofMillis(10));
    try (var server = ScriptedServer.playing(Provider.ANTHROPIC, Turn.say("Warm."), pings)) {
      assertThat(failure(model(server))).isNull();
      assertThat(failure(model(server.config().put("timeout", "400ms"))).kind())
          .isEqualTo(ModelException.Kind.STALLED);
    }
  }

  @Test
  void callsWithoutIndexesStayApartAndAServersOwnFieldsGoBack() throws Exception {
    Turn stream =
        Turn.events(
            "{'choices':[],'prompt_filter_results':[]}",
            "{'choices':[{'delta':{'role':'assistant','reasoning_details':[{'type':'t','index':0,'text':'a'}]}}]}",
            "{'choices':[{'delta':{'role':'assistant','reasoning_details':[{'type':'t','index':0,'text':'b','signature':'signed'}]}}]}",
            "{'choices':[{'delta':{'tool_calls':[{'id':'a','function':{'name':'look','arguments':'{}'},'extra_content':{'google':{'thought_signature':'sig'}}}]}}]}",
            "{'choices':[{'delta':{'tool_calls':[{'id':'b','function':{'name':'look','arguments':''}}]}}]}",
            "{'choices':[{'delta':{'tool_calls':[{'id':'b','function':{'name':'look','arguments':{'q':1}}}]},'finish_reason':'STOP'}]}");
    try (var server = ScriptedServer.playing(Provider.OPENAI, stream)) {
      model(server).complete(prompt(answered(model(server).complete(prompt()))));

      assertThat(server.requests().getLast().at("/messages/2"))
          .isEqualTo(
              json(
                  """
                  {'role':'assistant','content':null,
                   'reasoning_details':[{'type':'t','index':0,'text':'ab','signature':'signed'}],
                   'tool_calls':[
                     {'id':'a','type':'function','function':{'name':'look','arguments':'{}'},
                      'extra_content':{'google':{'thought_signature':'sig'}}},
                     {'id':'b','type':'function','function':{'name':'look','arguments':'{\\'q\\':1}'}}]}
                  """));
    }
  }

  @Test
  void textMayComeAsPartsAmongThoughts() throws Exception {
    Turn stream =
        Turn.events(
            "{'choices':[{'delta':{'content':[{'type':'thinking','thinking':[]},{'type':'text','text':'a'}]}}]}",
            "{'choices':[{'delta':{'content':'b'},'finish_reason':'stop'}]}");

    assertThat(replyTo(Provider.OPENAI, stream).text()).isEqualTo("ab");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      OPENAI           | {'error':{'code':429,'message':'slow down'}}
      OPENAI_RESPONSES | {'type':'error','code':'rate_limit_exceeded'}
      OPENAI_RESPONSES | {'type':'response.failed','response':{'error':{'code':'server_is_overloaded'}}}
      ANTHROPIC        | {'type':'error','error':{'type':'overloaded_error'}}
      """)
  void anErrorEventCostsNothingUntilTheModelHasWritten(Provider provider, String error) {
    List<String> late = new ArrayList<>(events(provider).subList(0, 5));
    late.addAll(Turn.events(error).chunks());

    assertThat(failureOf(provider, Turn.events(error)).kind())
        .isEqualTo(ModelException.Kind.UNAVAILABLE);
    assertThat(failureOf(provider, new Turn.Events(late, Duration.ZERO)).kind())
        .isEqualTo(ModelException.Kind.LOST);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      OPENAI           | {'choices':[{'message':{'content':'Half'},'finish_reason':'error'}]}
      OPENAI           | {'choices':[{'message':{'content':'Half'},'finish_reason':'abort'}]}
      OPENAI           | {'choices':[{'message':{'content':'Half'},'finish_reason':null}]}
      OPENAI           | {'choices':[{'message':{'content':'Half'},'finish_reason':'stop','error':{'code':429}}]}
      OPENAI_RESPONSES | {'output':[],'status':'cancelled'}
      OPENAI_RESPONSES | {'output':[],'status':'failed'}
      OPENAI_RESPONSES | {'output':[],'status':'incomplete','incomplete_details':{'reason':'upstream'}}
      ANTHROPIC        | {'content':[{'type':'text','text':'Half'}],'stop_reason':'schema_enforcement_failed'}
      """)
  void aReplyThatEndsInAnUnknownWayIsLost(Provider provider, String body) {
    assertThat(failureOf(provider, Turn.raw(200, body)).kind()).isEqualTo(ModelException.Kind.LOST);
  }

  @Test
  void anEmptyStreamIsAnEmptyReply() {
    assertThat(failureOf(Provider.OPENAI, Turn.events("[DONE]")).kind())
        .isEqualTo(ModelException.Kind.EMPTY);
  }

  @ParameterizedTest
  @CsvSource({"OPENAI,stream_options", "OPENAI,stream", "OPENAI_RESPONSES,include"})
  void aServerThatRefusesAFieldIsNotSentItAgain(Provider provider, String field) throws Exception {
    try (var server =
        new ScriptedServer(
            provider,
            request ->
                request.has(field) ? Turn.raw(400, "{'error':{'param':'" + field + "'}}") : SAID)) {
      Model model = model(server);
      model.complete(prompt());
      model.complete(prompt());

      assertThat(server.requests())
          .extracting(body -> body.has(field))
          .containsExactly(true, false, false);
    }
  }
}
