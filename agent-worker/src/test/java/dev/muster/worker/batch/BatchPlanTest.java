package dev.muster.worker.batch;

import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class BatchPlanTest {
  private static final List<String> CLEAN =
      List.of("{\"sku\":\"007\",\"name\":\"Tea, green\"}", "{\"sku\":\"b\",\"name\":\"Café\"}");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sku,name\n007,\"Tea, green\"\nb,Café\n",
        "\uFEFFsku,name\r\n007,\"Tea, green\"\r\nb,Café",
        "sku;name\r007;Tea, green\rb;Café\r",
        "sep=;\n\"sku\";\"name\"\n\"007\";\"Tea, green\"\n\"b\";\"Café\"\n",
        "SKU\tNAME\n007\tTea, green\nb\tCafé\n",
        "Price list,,\n,,\n Sku , Name ,\n007, \"Tea, green\",\n\n,,\nb ,Café,\n",
        "{\"sku\":\"007\",\"name\":\"Tea, green\"}\r\n\r\n{\"sku\":\"b\",\"name\":\"Café\"}\r\n"
      })
  void aFileGivesTheSameRowsHoweverItWasSaved(String file) {
    assertThat(rows(file.getBytes(UTF_8))).isEqualTo(CLEAN);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "sku,name/a,1/b,2//a,3 | the duplicate key 'a' in lines 2, 5",
        "sku,name/a,\"x/y\"/,2/ ,3 | no value for the key column 'sku' in lines 4, 5",
        "id;name/a;1 | no row has the key column 'sku': the header on line 1 has 'id', 'name'",
        "sku,name,NAME/a,1,2 | the column 'NAME' twice",
        "sku,name/a,1,5 | line 2 has '5' in column 3",
        "sku,name/a,1/Exported today | line 3 ends before the column 'name'",
        "a,1/sku,name/b,2 | line 1 is as wide as the header",
        "sku,name/a,\"open/b,2 | line 2 has a quote that is not closed",
        "sku,qty/a,1/b,2//Total,3/ | line 5 starts with 'Total'",
        "sku,name | there are no rows",
        "{\"sku\":1}/{\"sku\":\"1\"} | the duplicate key '1' in lines 1, 2",
        "{\"sku\":1}/{\"sku\": | line 2: not valid JSON"
      })
  void aDoubtfulFileIsRefusedWithItsLines(String lines, String message) {
    assertThatThrownBy(() -> rows(lines.replace('/', '\n').getBytes(UTF_8)))
        .hasMessageContainingAll("items.csv", message);
  }

  @Test
  void anotherEncodingIsNamedAsTheCause() {
    assertThatThrownBy(() -> rows("sku\na".getBytes(UTF_16))).hasMessageContaining("not UTF-8");
  }

  @Test
  void headersKeepTheirCaseWhereTheKeyDoes() {
    assertThat(rows("sku,itemName\na,b".getBytes(UTF_8)))
        .containsExactly("{\"sku\":\"a\",\"itemName\":\"b\"}");
  }

  @Test
  void aListOfPlainValuesIsAListOfKeys() {
    assertThat(plan("{'rows':['a',2]}").rows(reference -> new byte[0]))
        .containsExactly("{\"sku\":\"a\"}", "{\"sku\":2}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      value = {
        "{'concurency':2} | did you mean 'concurrency'",
        "{'concurrency':0} | input.concurrency",
        "{'key':[]} | input.key",
        "{'backoff':{'base':'2s'}} | no effect with one round",
        "{'breaker':{'ratio':1.5}} | input.breaker",
        "{'each':{'agent':'a','gaol':'g'}} | did you mean 'goal'",
        "{'each':{'agent':'a','input':{}}} | input.each: input"
      })
  void aSettingThatCannotWorkIsNamed(String settings, String message) {
    assertThatThrownBy(() -> plan(settings)).hasMessageContaining(message);
  }

  @Test
  void theWaitBetweenRoundsGrowsAsAsked() {
    assertThat(plan("{'rounds':9}").pauseAfter(4)).hasSeconds(8);
    assertThat(plan("{'rounds':9,'backoff':{'kind':'linear'}}").pauseAfter(4)).hasSeconds(4);
  }

  private static List<String> rows(byte[] file) {
    return plan("{}").rows(reference -> file);
  }

  private static BatchPlan plan(String settings) {
    String usual =
        "{'rows':{'artifact':'sha256:0','name':'items.csv'},'key':['sku'],'each':{'agent':'a'}}";
    return BatchPlan.of(object(usual).setAll(object(settings)));
  }

  private static ObjectNode object(String json) {
    return (ObjectNode) PlainJson.parse(json.replace('\'', '"'));
  }
}
