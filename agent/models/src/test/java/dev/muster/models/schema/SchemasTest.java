package dev.muster.models.schema;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.models.schema.OutputFormat.Rules;
import dev.muster.schemas.json.PlainJson;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SchemasTest {
  private static final JsonNode ORDER =
      json(
          """
          {'type':'object','required':['lines'],'title':'Order',
           'properties':{'lines':{'type':'array','items':{'$ref':'#/$defs/line'}},
                         'note':{'type':['string','null']}},
           '$defs':{'line':{'type':'object','required':['n'],
                            'properties':{'n':{'type':'integer','minimum':1},'unit':{'enum':['kg']}}}}}
          """);

  private static JsonNode json(String text) {
    return PlainJson.parse(text.replace('\'', '"'));
  }

  @Test
  void openAiRequiresEveryPropertyAndTakesBounds() {
    assertThat(OutputFormat.of(ORDER, Rules.OPENAI).orElseThrow().schema())
        .isEqualTo(
            json(
                """
                {'type':'object','required':['lines','note'],'additionalProperties':false,'properties':{
                  'note':{'type':['string','null']},
                  'lines':{'type':'array','items':{
                    'type':'object','required':['n','unit'],'additionalProperties':false,'properties':{
                      'n':{'type':'integer','minimum':1},
                      'unit':{'anyOf':[{'type':'string','enum':['kg']},{'type':'null'}]}}}}}}
                """));
  }

  @Test
  void anthropicKeepsPropertiesOptionalAndIsToldBoundsInWords() {
    assertThat(OutputFormat.of(ORDER, Rules.ANTHROPIC).orElseThrow().schema())
        .isEqualTo(
            json(
                """
                {'type':'object','required':['lines'],'additionalProperties':false,'properties':{
                  'note':{'type':['string','null']},
                  'lines':{'type':'array','items':{
                    'type':'object','required':['n'],'additionalProperties':false,'properties':{
                      'n':{'type':'integer','description':'(minimum: 1)'},
                      'unit':{'type':'string','enum':['kg']}}}}}}
                """));
  }

  @Test
  void onlyTheNullsThatTheOriginalForbidsAreDropped() {
    OutputFormat format = OutputFormat.of(ORDER, Rules.OPENAI).orElseThrow();
    String answer =
        json("{'lines':[{'n':1,'unit':null},{'n':2,'unit':'kg'}],'note':null}").toString();

    assertThat(json(format.restore(answer)))
        .isEqualTo(json("{'lines':[{'n':1},{'n':2,'unit':'kg'}],'note':null}"));
    assertThat(format.restore("No JSON")).isEqualTo("No JSON");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{}",
        "true",
        "{'type':'object'}",
        "{'type':'array'}",
        "{'type':'object','properties':{'a':{'type':'string'}},'additionalProperties':true}",
        "{'type':'object','properties':{'a':{'type':'string'}},'required':['b']}",
        "{'type':'object','properties':{'a':{'type':'string'}},'patternProperties':{}}",
        "{'type':'string','not':{'const':'a'}}",
        "{'type':'string','anyOf':[{'const':'a'}]}",
        "{'allOf':[{'type':'string'}]}",
        "{'enum':[{'a':1}]}",
        "{'$ref':'#/properties/x'}",
        "{'type':'array','items':{'$ref':'#/properties/x'}}",
        "{'$ref':'other.json'}"
      })
  void aSchemaThatStrictModeWouldChangeIsNotSent(String part) {
    JsonNode schema = json("{'type':'object','properties':{'x':" + part + "}}");

    for (Rules rules : Rules.values()) {
      assertThat(OutputFormat.of(schema, rules)).isEmpty();
    }
  }

  @Test
  void eachVendorHasItsOwnLimits() {
    ObjectNode wide = (ObjectNode) json("{'type':'object'}");
    for (int i = 0; i < 25; i++) {
      wide.withObjectProperty("properties").putObject("p" + i).put("type", "string");
    }
    JsonNode ambiguous =
        json(
            """
            {'type':'object','properties':{'x':{'oneOf':[
              {'type':'object','properties':{'a':{'type':'string'}}},
              {'type':'object','properties':{'a':{'type':'null'}},'required':['a']}]}}}
            """);

    assertThat(OutputFormat.of(wide, Rules.OPENAI)).isPresent();
    assertThat(OutputFormat.of(wide, Rules.ANTHROPIC)).isEmpty();
    assertThat(OutputFormat.of(ambiguous, Rules.OPENAI)).isEmpty();
    assertThat(OutputFormat.of(ambiguous, Rules.ANTHROPIC)).isPresent();
    assertThat(OutputFormat.of(json("{'type':'string'}"), Rules.OPENAI)).isEmpty();
  }

  @Test
  void aToolsAlternativesBecomeOneObjectThatAllowsThemAll() {
    String text =
        """
        {'allOf':[{'$ref':'#/$defs/base'}],'not':{'required':['x']},
         'oneOf':[{'properties':{'by':{'const':'id'},'id':{'type':'array'}},'required':['by','id']},
                  {'properties':{'by':{'const':'name'}},'required':['by']}],
         '$defs':{'base':{'$ref':'#/$defs/base','properties':{'q':{}},'required':['q']}}}
        """;
    JsonNode original = json(text);

    assertThat(ToolSchema.forWire(original).<JsonNode>without("$defs"))
        .isEqualTo(
            json(
                """
                {'type':'object','required':['q','by'],'description':'Give the arguments [by, id] or [by].',
                 'properties':{'q':{},'by':{'anyOf':[{'const':'id'},{'const':'name'}]},
                               'id':{'type':'array','items':{}}}}
                """));
    assertThat(original).isEqualTo(json(text));
  }

  @Test
  void aBareObjectGetsPropertiesAndAnOrdinarySchemaStays() {
    assertThat(ToolSchema.forWire(json("{'type':'object'}")))
        .isEqualTo(json("{'type':'object','properties':{},'additionalProperties':true}"));
    assertThat(ToolSchema.forWire(ORDER)).isEqualTo(ORDER);
  }
}
