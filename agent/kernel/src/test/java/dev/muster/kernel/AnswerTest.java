package dev.muster.kernel;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.schemas.json.PlainJson;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading what models really send. Single quotes stand for double ones. */
class AnswerTest {
  private static final String HOST =
      "{'type':'object','properties':{'host':{'type':'string'}},'required':['host']}";

  private static JsonNode json(String text) {
    return PlainJson.parse(text.replace('\'', '"'));
  }

  private static JsonNode read(String schema, String reply) {
    String answer = AnswerText.withoutThinking(reply.replace('\'', '"'));
    return new OutputSchemas(List.of(json(schema))).read(TextNode.valueOf(answer));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'host':'db1'}",
        "```JSON\r\n{'host':'db1'}\r\n```",
        "```{'host':'db1'}```",
        "<think>Perhaps {'host':'db2'}? No.</think>{'host':'db1'}",
        "It could be {'host':'db2'}.\n</think>\n\n{'host':'db1'}",
        "It could be {'host':'db2'}.</think>{'host':'db1'}",
        "[THINK]Perhaps {'host':'db2'}?[/THINK]{'host':'db1'}",
        "<thinking>a</thinking>\n<REASONING>b</REASONING>\n{'host':'db1'}",
        "The answer is {'host':'db1'}, as the log [1] shows.",
        "I ran:\n```sh\ndf -h\n```\nand so:\n```json\n{'host':'db1'}\n```\nAnything else?",
        "For the query {'q':'disk'} I found {'host':'db1'}",
        "{'host':'db1'}\nThat is: {'host': 'db1'}",
        "'{\\'host\\':\\'db1\\'}'"
      })
  void theOneValueThatFitsIsTheOutput(String reply) {
    assertThat(read(HOST, reply)).isEqualTo(json("{'host':'db1'}"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "Either {'host':'db1'} or {'host':'db2'}.",
        "```json\n{'host':'db1'}\n```\nor\n```json\n{'host':'db2'}\n```",
        "{'candidates':[{'host':'db1'},",
        "{'best':{'host':'db1'} 'oops'}",
        "<think>It is {'host':'db1'}, unless"
      })
  void anAmbiguousOrBrokenAnswerIsNotGuessedAt(String reply) {
    assertThat(read(HOST, reply).isTextual()).isTrue();
  }

  @Test
  void tagsAndBracketsInsideAValueAreItsText() {
    assertThat(read(HOST, "So: {'host':'<think>}\\'</think> x'} it is").path("host").asText())
        .isEqualTo("<think>}\"</think> x");
  }

  @Test
  void aSchemaThatListsPropertiesWantsAnObjectThoughItNamesNoType() {
    assertThat(read("{'properties':{'host':{}}}", "It is {'host':'db1'}."))
        .isEqualTo(json("{'host':'db1'}"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"End it with `</think>`.", "Use </think> here", "{'a':'b</think>c'}"})
  void aTagThatTheAnswerSpeaksOfEndsNoThinking(String answer) {
    assertThat(AnswerText.withoutThinking(answer)).isEqualTo(answer);
  }

  @Test
  void whereTextIsWantedItStaysText() {
    assertThat(read("{'type':'string'}", "12")).isEqualTo(TextNode.valueOf("12"));
    assertThat(read("{}", "See note [1].")).isEqualTo(TextNode.valueOf("See note [1]."));
  }

  static Stream<Arguments> quotedValues() {
    String list = "{'type':'array','items':{'type':'integer'}}";
    return Stream.of(
        arguments(list, "'[1, \\'2\\']'", "[1,2]"),
        arguments("{'type':['boolean','null']}", "'true'", "true"),
        arguments("{'anyOf':[" + list + ",{'type':'null'}]}", "'[1]'", "[1]"),
        arguments("{'$ref':'#/$defs/host'}", "'{\\'host\\':\\'[1]\\'}'", "{'host':'[1]'}"),
        arguments("{'additionalProperties':" + list + "}", "{'a':'[1]'}", "{'a':[1]}"),
        arguments("{'type':['string','array']}", "'[1]'", "'[1]'"),
        arguments("{'anyOf':[{'enum':['1']},{'type':'integer'}]}", "'1'", "'1'"),
        arguments("{}", "'[1]'", "'[1]'"),
        arguments("{'type':'integer'}", "'00420'", "'00420'"),
        arguments(list, "'{}'", "'{}'"),
        arguments("{'$ref':'#/$defs/loop'}", "'[1]'", "'[1]'"));
  }

  @ParameterizedTest
  @MethodSource("quotedValues")
  void aStringIsUnquotedOnlyWhereItsValueIsWantedAndTextIsNot(
      String property, String given, String meant) {
    JsonNode schema =
        json(
            "{'properties':{'v':%s},'$defs':{'host':%s,'loop':{'$ref':'#/$defs/loop'}}}"
                .formatted(property, HOST));

    assertThat(QuotedValues.unquote(schema, json("{'v':" + given + "}")).path("v"))
        .isEqualTo(json(meant));
  }

  @Test
  void eachSentenceThatCitesAResultIsAFactAndOtherNumbersStayText() {
    var citations = new AnswerCitations(Set.of("#3", "#5")::contains);
    String answer =
        "Disk b is full [#3]. I am not sure why. It grew at night. [#3, #5]\n"
            + "- See ticket [#88] and [#3](https://example.test/3).";

    assertThat(citations.facts(answer).path("facts"))
        .isEqualTo(
            json(
                "[{'claim':'Disk b is full.','evidence':['#3']},"
                    + "{'claim':'It grew at night.','evidence':['#3','#5']}]"));
    assertThat(citations.strip(answer))
        .isEqualTo(
            "Disk b is full. I am not sure why. It grew at night.\n"
                + "- See ticket [#88] and [#3](https://example.test/3).");
  }

  @ParameterizedTest
  @ValueSource(strings = {"\n", " ", "\u3002"})
  void anExcerptHoldsWhatTheClaimIsAboutWhereverThatStands(String separator) {
    String filler = ("the disk of host web is fine" + separator).repeat(400);
    String log = filler + "the disk of host db7 is 98% full" + separator + filler;

    assertThat(Excerpt.supporting("The disk of db7 is full", List.of("ok", log), 200))
        .contains("the disk of host db7 is 98% full")
        .hasSizeLessThan(620);
  }
}
