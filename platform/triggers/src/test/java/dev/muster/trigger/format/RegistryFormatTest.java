package dev.muster.trigger.format;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.TextNode;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.TextFormat;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.RegistryClient;
import dev.muster.schemas.registry.RegistryUnavailableException;
import dev.muster.schemas.registry.SchemaSource;
import dev.muster.schemas.registry.SchemaType;
import dev.muster.schemas.registry.UnusableSchemaException;
import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.kafka.common.header.Headers;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RegistryFormatTest {
  private static final String NESTED =
      "{'type':'record','name':'N','fields':[{'name':'next','type':['null','N']}]}";
  private static final String PROTO =
      """
      name: 'a.proto' syntax: 'proto3'
      dependency: ['google/protobuf/wrappers.proto', 'google/protobuf/any.proto',
        'google/protobuf/struct.proto', 'confluent/meta.proto', 'confluent/type/decimal.proto']
      enum_type {name: 'Level' value {name: 'LOW' number: 0}}
      message_type {
        name: 'M'
        field {name: 'big_number' number: 1 type: TYPE_UINT64}
        field {name: 'level' number: 2 type: TYPE_ENUM type_name: '.Level'}
        field {name: 'count' number: 3 type: TYPE_MESSAGE type_name: '.google.protobuf.Int64Value'}
        field {name: 'price' number: 4 type: TYPE_MESSAGE type_name: '.confluent.type.Decimal'}
        field {name: 'tags' number: 5 label: LABEL_REPEATED type: TYPE_MESSAGE type_name: '.M.TagsEntry'}
        field {name: 'any' number: 6 type: TYPE_MESSAGE type_name: '.google.protobuf.Any'}
        field {name: 'next' number: 7 type: TYPE_MESSAGE type_name: '.M'}
        field {name: 'free' number: 8 type: TYPE_MESSAGE type_name: '.google.protobuf.Struct'}
        nested_type {
          name: 'TagsEntry' options {map_entry: true}
          field {name: 'key' number: 1 type: TYPE_INT32}
          field {name: 'value' number: 2 type: TYPE_FLOAT}
        }
      }
      """;

  private final Headers headers = new RecordHeaders();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'long'                                                           | -9223372036854775808
          'float'                                                          | 0.1
          ['null','int','string']                                          | '7'
          ['null','int','long']                                            | 9007199254740993
          {'type':'map','values':{'type':'array','items':'bytes'}}         | {'a':['AQI=','']}
          {'type':'enum','name':'E','symbols':['a','B']}                   | 'B'
          {'type':'int','logicalType':'date'}                              | '1969-12-31'
          {'type':'int','logicalType':'time-millis'}                       | '09:00:00'
          {'type':'long','logicalType':'timestamp-millis'}                 | '2026-01-31T09:00:00.250Z'
          {'type':'long','logicalType':'local-timestamp-micros'}           | '2026-01-31T09:00:00'
          {'type':'long','logicalType':'unheard-of'}                       | 5
          {'type':'bytes','logicalType':'decimal','precision':30,'scale':2} | -1234567890123456789012.50
          {'type':'fixed','name':'U','size':16,'logicalType':'uuid'}       | '00112233-4455-6677-8899-aabbccddeeff'
          """)
  void avroIsThePlainJsonThatWasWritten(String type, String value) {
    RegistryFormat format =
        avro("{'type':'record','name':'R','fields':[{'name':'f','type':" + type + "}]}");
    JsonNode record = json("{'f':" + value + "}");

    assertThat(format.value(format.write(record), headers)).hasToString(record.toString());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          'string'                                      | feffffff0f       | needs
          {'type':'array','items':'null'}               | feffffffff0f     | claims
          {'type':'fixed','name':'F','size':2000000000} | 00               | needs
          ['null','int']                                | 04               | choice 2 of 2
          'int'                                         | 0202             | follow its end
          {'type':'int','logicalType':'time-millis'}    | 01               | cannot be read
          """)
  void badAvroIsTheRecordsFault(String schema, String hex, String cause) {
    assertBad(avro(schema), hex, cause);
  }

  @Test
  void depthAndSizeAreBounded() {
    assertBad(avro(NESTED), "02".repeat(100_000) + "00", "nests deeper than 64");
    String doubling = "{'type':'record','name':'R0','fields':[]}";
    for (int i = 1; i < 40; i++) {
      doubling =
          "{'type':'record','name':'R%d','fields':[{'name':'a','type':%s},{'name':'b','type':'R%d'}]}"
              .formatted(i, doubling, i - 1);
    }
    assertBad(avro(doubling), "", "more than 2 MiB");
  }

  @Test
  void protobufKeepsNamesNumbersAndDefaults() throws IOException {
    RegistryFormat format = protobuf();
    JsonNode written =
        json(
            """
            {'big_number':'18446744073709551615','level':7,'count':'5','price':{'value':'BNI=','scale':2},
             'tags':{'1':0.1},'any':{'@type':'x/M','bigNumber':1},'free':{'a':[true]}}""");

    assertThat(format.value(format.write(written), headers))
        .hasToString(
            json("""
                {'big_number':18446744073709551615,'level':7,'count':5,'price':12.34,'tags':{'1':0.1},
                 'any':{'@type':'x/M','big_number':1,'level':'LOW','tags':{}},'free':{'a':[true]}}""")
                .toString());
    assertBad(format, "0202", "no message at the indexes [1]");
    assertBad(format, "feffffff0f", "message indexes");
    String deep = "{'next':".repeat(70) + "{}" + "}".repeat(70);
    byte[] nested = format.write(PlainJson.mapper().readTree(deep.replace('\'', '"')));
    assertThatThrownBy(() -> format.value(nested, headers)).hasMessageContaining("nests deeper");
  }

  @Test
  void damagedBytesAreNeverAnythingButABadRecord() throws IOException {
    var random = new Random(1);
    int refused = 0;
    for (RegistryFormat format :
        List.of(avro(NESTED), protobuf(), format(SchemaType.JSON, "{}", Map.of()))) {
      for (int i = 0; i < 2_000; i++) {
        byte[] bytes = format.write(json("{'next':{'next':{}}}"));
        bytes[5 + random.nextInt(bytes.length - 5)] = (byte) random.nextInt();
        try {
          format.value(Arrays.copyOf(bytes, bytes.length - random.nextInt(2)), headers);
        } catch (InvalidInputException e) {
          refused++;
        }
      }
    }
    assertThat(refused).isGreaterThan(3_000);
  }

  @Test
  void aValueThatDoesNotFitTheSinksSchemaIsRefusedByField() throws IOException {
    var named = new SchemaSource(2, SchemaType.JSON, "{\"required\":[\"id\"]}", Map.of());
    RegistryFormat checked =
        format(
            SchemaType.JSON,
            "{\"properties\":{\"next\":{\"$ref\":\"n.json\"}}}",
            Map.of("n.json", named));

    for (RegistryFormat format : List.of(avro(NESTED), protobuf(), checked)) {
      assertThatThrownBy(() -> format.write(json("{'next':{'nxet':1}}")))
          .isInstanceOf(InvalidInputException.class)
          .hasMessageContaining(format == checked ? "'id'" : "nxet");
    }
  }

  @Test
  void anOutageIsNoBadRecordAndAnUnknownSchemaIs() {
    RegistryFormat format = avro("'int'");

    assertThatThrownBy(() -> format.value(hex("000000000200"), headers))
        .isInstanceOf(RegistryUnavailableException.class);
    assertThatThrownBy(() -> format.key(hex("000000000200"), headers))
        .isInstanceOf(RegistryUnavailableException.class);
    assertThatThrownBy(() -> format.value(hex("000000000300"), headers))
        .isInstanceOf(InvalidInputException.class);
  }

  @Test
  void aKeyMayBePlain() {
    RegistryFormat format = avro("'string'");

    assertThat(format.key(hex("00000000010261"), headers)).contains(TextNode.valueOf("a"));
    assertThat(format.key("acme-1".getBytes(UTF_8), headers)).isEmpty();
    assertThat(format.key(hex("0000000000000007"), headers)).isEmpty();
    assertThat(format.key(hex("0000000003000007"), headers)).isEmpty();
  }

  private void assertBad(RegistryFormat format, String hex, String cause) {
    assertThatThrownBy(() -> format.value(hex("0000000001" + hex), headers))
        .isInstanceOf(InvalidInputException.class)
        .hasMessageContaining(cause);
  }

  private static RegistryFormat avro(String schema) {
    return format(SchemaType.AVRO, schema.replace('\'', '"'), Map.of());
  }

  private static RegistryFormat protobuf() throws IOException {
    byte[] file = TextFormat.parse(PROTO, FileDescriptorProto.class).toByteArray();
    return format(SchemaType.PROTOBUF, Base64.getEncoder().encodeToString(file), Map.of());
  }

  /** On a registry that has this schema as id 1, and is down when asked for id 2. */
  private static RegistryFormat format(
      SchemaType type, String text, Map<String, SchemaSource> references) {
    InvocationHandler answers =
        (proxy, method, arguments) -> {
          Object id = arguments.length == 1 ? 1 : arguments[1];
          if (id.equals(1)) {
            return new SchemaSource(1, type, text, references);
          }
          throw id.equals(2)
              ? new RegistryUnavailableException("down", null)
              : new UnusableSchemaException("unknown");
        };
    Class<?>[] api = {RegistryClient.class};
    return new RegistryFormat(
        (RegistryClient) Proxy.newProxyInstance(api[0].getClassLoader(), api, answers), "t");
  }

  private static JsonNode json(String text) {
    return PlainJson.parse(text.replace('\'', '"'));
  }

  private static byte[] hex(String text) {
    return HexFormat.of().parseHex(text);
  }
}
