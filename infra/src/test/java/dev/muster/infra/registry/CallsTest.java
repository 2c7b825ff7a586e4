package dev.muster.infra.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import java.util.List;
import org.junit.jupiter.api.Test;

class CallsTest {
  private static final String ID = "{\"name\":\"id\",\"type\":\"string\"}";
  private static final String NOTE = "{\"name\":\"note\",\"type\":\"string\",\"default\":\"\"}";
  private static final String NUMERIC_NOTE = "{\"name\":\"note\",\"type\":\"int\",\"default\":0}";
  private static final String SIZE = "{\"name\":\"size\",\"type\":\"int\"}";

  private boolean storeIsDown;
  private final Calls calls =
      new Calls(
          new Subjects(
              new Subjects.Store() {
                @Override
                public void save(Version version) {
                  if (storeIsDown) {
                    throw new RegistryRefusal(RegistryRefusal.STORE_FAILED, "down");
                  }
                }

                @Override
                public void save(String subject, Compatibility level) {}
              }));

  @Test
  void oneSchemaHasOneIdWhateverItsLayoutOrSubject() {
    int id = call("POST subjects/a/versions", record(ID)).get("id").asInt();

    assertThat(call("POST subjects/a/versions", record(" " + ID + " ")).get("id").asInt())
        .isEqualTo(id);
    assertThat(call("POST subjects/b/versions", record(ID)).get("id").asInt()).isEqualTo(id);
    assertThat(call("GET subjects/a/versions", "")).hasToString("[1]");
    assertThat(call("GET subjects", "")).hasToString("[\"a\",\"b\"]");
  }

  @Test
  void aVersionIsFoundByIdGuidNumberAndText() {
    call("POST subjects/a/versions", record(ID));
    JsonNode second = call("POST subjects/a/versions", record(ID, NOTE));

    assertThat(
            List.of(
                call("GET schemas/ids/" + second.get("id"), ""),
                call("GET schemas/guids/" + second.get("guid").asText(), ""),
                call("GET subjects/a/versions/2", ""),
                call("GET subjects/a/versions/latest", ""),
                call("POST subjects/a", record(ID, NOTE))))
        .containsOnly(second);
  }

  @Test
  void anIncompatibleSchemaIsRefusedWithTheField() {
    call("POST subjects/a/versions", record(ID));

    RegistryRefusal refusal = refused("POST subjects/a/versions", record(ID, SIZE));

    assertThat(refusal.httpStatus()).isEqualTo(409);
    assertThat(refusal).hasMessageContaining("size");
    assertThat(
            call("POST compatibility/subjects/a/versions/latest", record(ID, SIZE))
                .get("is_compatible")
                .asBoolean())
        .isFalse();
  }

  @Test
  void fullTransitiveChecksBothWaysAgainstEveryVersion() {
    call("PUT config/a", "{\"compatibility\":\"FULL_TRANSITIVE\"}");
    call("POST subjects/a/versions", record(ID, NOTE));
    call("POST subjects/a/versions", record(ID));

    assertThat(refused("POST subjects/a/versions", record(ID, NUMERIC_NOTE)))
        .hasMessageContaining("version 1");
    assertThat(refused("POST subjects/a/versions", record(NOTE)))
        .hasMessageContaining("Version 2 cannot read it");
    assertThat(call("GET config/a", "").get("compatibilityLevel").asText())
        .isEqualTo("FULL_TRANSITIVE");
  }

  @Test
  void refusalsCarryConfluentsCodes() {
    call("POST subjects/a/versions", record(ID));

    assertThat(refused("GET subjects/b/versions/1", "").code()).isEqualTo(40401);
    assertThat(refused("GET subjects/a/versions/2", "").code()).isEqualTo(40402);
    assertThat(refused("GET schemas/ids/9", "").code()).isEqualTo(40403);
    assertThat(refused("GET config/a", "").code()).isEqualTo(40408);
    assertThat(refused("POST subjects/a/versions", "{\"schema\":\"{\"}").code()).isEqualTo(42201);
    assertThat(refused("POST subjects/a/versions", "garbage").code()).isEqualTo(42201);
    assertThat(refused("POST subjects/a/versions", " ".repeat(Calls.MAX_BODY_BYTES + 1)))
        .hasMessageContaining("larger");
    assertThat(refused("GET subjects/a/versions/x", "").code()).isEqualTo(42202);
    assertThat(refused("PUT config", "{\"compatibility\":\"SOME\"}").code()).isEqualTo(42203);
    assertThat(refused("GET associations/resources/-/topic", "").httpStatus()).isEqualTo(404);
  }

  @Test
  void aReferenceIsWrittenIntoTheSchema() {
    call("POST subjects/a/versions", record(ID));
    String list =
        """
        {"schema": "{\\"type\\":\\"array\\",\\"items\\":\\"Thing\\"}",
         "references": [{"name": "Thing", "subject": "a", "version": 1}]}""";

    assertThat(call("POST subjects/b/versions", list).get("schema").asText()).contains(ID);
  }

  @Test
  void jsonSchemaAndProtobufKeepTheirTypeAndReferences() {
    String typed = "{\"schemaType\": \"%s\", \"schema\": \"%s\", \"references\": [%s]}";
    String reference = "{\"name\":\"a.proto\",\"subject\":\"a\",\"version\":1}";
    JsonNode imported = call("POST subjects/a/versions", typed.formatted("PROTOBUF", "QQ==", ""));
    JsonNode importing =
        call("POST subjects/b/versions", typed.formatted("PROTOBUF", "QQ==", reference));
    JsonNode json = call("POST subjects/c/versions", typed.formatted("JSON", "{ }", ""));

    assertThat(importing.get("guid")).isNotEqualTo(imported.get("guid"));
    assertThat(call("GET schemas/ids/2", "").get("references")).hasToString("[" + reference + "]");
    assertThat(json.get("schemaType").asText()).isEqualTo("JSON");
    assertThat(call("POST subjects/c", typed.formatted("JSON", "{}", ""))).isEqualTo(json);
    assertThat(Definition.fromJson(importing).toJson().get("references"))
        .isEqualTo(importing.get("references"));
    assertThat(refused("POST subjects/c/versions", record(ID))).hasMessageContaining("is JSON");
    assertThat(refused("POST subjects/d/versions", typed.formatted("PROTOBUF", "message A {}", "")))
        .hasMessageContaining("Base64");
  }

  @Test
  void aVersionThatWasNotStoredIsNotServedAndItsIdIsNotReused() {
    storeIsDown = true;
    assertThat(refused("POST subjects/a/versions", record(ID)).httpStatus()).isEqualTo(500);
    storeIsDown = false;

    assertThat(call("GET subjects", "")).isEmpty();
    assertThat(call("POST subjects/b/versions", record(SIZE)).get("id").asInt()).isEqualTo(2);
  }

  private JsonNode call(String line, String body) {
    String[] parts = line.split(" ", 2);
    return calls.answer(parts[0], List.of(parts[1].split("/")), body);
  }

  private RegistryRefusal refused(String line, String body) {
    return catchThrowableOfType(RegistryRefusal.class, () -> call(line, body));
  }

  private static String record(String... fields) {
    String schema =
        "{\"type\":\"record\",\"name\":\"Thing\",\"fields\":[" + String.join(",", fields) + "]}";
    return JsonNodeFactory.instance.objectNode().put("schema", schema).toString();
  }
}
