package dev.muster.schemas.wire;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.PortableSchemas;
import dev.muster.schemas.task.TaskRequest;
import dev.muster.schemas.topics.Topic;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.apache.avro.SchemaCompatibility;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/**
 * The rules of every contract. To record the present schemas as a release, run this test with
 * {@code -Dmuster.release=VERSION} and commit what it writes.
 */
class ContractsTest {
  private static Schema allRecords;
  private static Map<String, Schema> current;

  @BeforeAll
  static void readContracts() throws Exception {
    allRecords =
        Schema.createUnion(
            Contracts.all().stream().map(type -> AvroBinary.of(type).schema()).toList());
    Schema.Parser parser = new Schema.Parser();
    allRecords = parser.parse(PortableSchemas.text(allRecords));
    current = parser.getTypes();
  }

  @Test
  void everyReleaseCanStillBeReadAndCanReadThePublicTopics() throws Exception {
    List<String> problems = new ArrayList<>();
    for (Map<String, Schema> release : ReleasedSchemas.all()) {
      release.forEach((name, old) -> problems.addAll(breaks(old, current.get(name))));
    }

    assertThat(problems).isEmpty();
    String version = System.getProperty("muster.release");
    if (version != null) {
      record(version);
    }
    assertThat(ReleasedSchemas.versionsOf(TaskRequest.getClassSchema().getFullName())).isNotEmpty();
  }

  @Test
  void incompatibleChangesAreNoticed() {
    Schema request = current.get(TaskRequest.getClassSchema().getFullName());
    String text = request.toString();
    String fields = "\"fields\":[";

    assertThat(breaks(request, edit(text, fields, fields + "{\"name\":\"x\",\"type\":\"int\"},")))
        .as("a new field without a default")
        .isNotEmpty();
    assertThat(
            breaks(request, edit(text, "\"name\":\"goal\"", "\"default\":\"\",\"name\":\"aim\"")))
        .as("a field that released readers need is gone")
        .isNotEmpty();
    assertThat(breaks(request, edit(text, "\"type\":\"int\"", "\"type\":\"long\"")))
        .as("a wider type")
        .isNotEmpty();
    assertThat(breaks(request, null)).as("a type is gone").isNotEmpty();
    String optional = "{\"name\":\"x\",\"type\":\"int\",\"default\":0},";
    assertThat(breaks(request, edit(text, fields, fields + optional))).isEmpty();
  }

  @Test
  void everyTypeAndFieldHasADoc() {
    List<String> bare = new ArrayList<>();
    current.forEach(
        (name, type) -> {
          if (type.getDoc() == null) {
            bare.add(name);
          }
          fieldsOf(type).stream()
              .filter(field -> field.doc() == null)
              .forEach(field -> bare.add(name + "." + field.name()));
        });

    assertThat(bare).isEmpty();
  }

  @Test
  void everyEnumFallsBackToUnknown() {
    assertThat(current.values())
        .filteredOn(type -> type.getType() == Schema.Type.ENUM)
        .isNotEmpty()
        .allSatisfy(
            type -> assertThat(type.getEnumDefault()).as(type.getName()).isEqualTo("UNKNOWN"));
  }

  @Test
  void noRecordInAUnionOfSeveralUsesTheKeyThatNamesIt() {
    assertThat(current.values().stream().flatMap(type -> fieldsOf(type).stream()))
        .map(Schema.Field::schema)
        .filteredOn(type -> type.isUnion() && type.getTypes().size() > (type.isNullable() ? 2 : 1))
        .flatMap(Schema::getTypes)
        .isNotEmpty()
        .allSatisfy(branch -> assertThat(fieldsOf(branch)).noneMatch(f -> f.name().equals("type")));
  }

  private static List<Schema.Field> fieldsOf(Schema type) {
    return type.getType() == Schema.Type.RECORD ? type.getFields() : List.of();
  }

  private static Schema edit(String schema, String from, String to) {
    int at = schema.indexOf(from);
    return new Schema.Parser()
        .parse(schema.substring(0, at) + to + schema.substring(at + from.length()));
  }

  private static List<String> breaks(Schema old, @Nullable Schema now) {
    if (now == null) {
      return List.of(old.getFullName() + " was released, and is gone");
    }
    List<String> problems = new ArrayList<>(mismatches(now, old, "cannot read a released "));
    boolean isPublic =
        Topic.all().stream()
            .filter(topic -> topic.is(Topic.Trait.PUBLIC))
            .anyMatch(topic -> topic.schema().getFullName().equals(old.getFullName()));
    if (isPublic) {
      problems.addAll(mismatches(old, now, "a released reader cannot read "));
    }
    return problems;
  }

  private static List<String> mismatches(Schema reader, Schema writer, String what) {
    return SchemaCompatibility.checkReaderWriterCompatibility(reader, writer)
        .getResult()
        .getIncompatibilities()
        .stream()
        .map(each -> what + writer.getName() + ": " + each.getType() + " " + each.getMessage())
        .toList();
  }

  private static void record(String version) throws Exception {
    Path folder = Path.of("src/main/resources/dev/muster/schemas/wire/released");
    List<String> lines = new ArrayList<>();
    JsonNode types = PlainJson.mapper().readTree(allRecords.toString());
    dropDocs(types);
    types.forEach(type -> lines.add(type.toString()));
    Files.writeString(
        folder.resolve(version + ".avsc"), "[\n" + String.join(",\n", lines) + "\n]\n");
    Set<String> versions = new LinkedHashSet<>(Files.readAllLines(folder.resolve("index.txt")));
    versions.add(version);
    Files.write(folder.resolve("index.txt"), versions);
  }

  private static void dropDocs(JsonNode node) {
    if (node instanceof ObjectNode object) {
      object.remove("doc");
    }
    node.forEach(ContractsTest::dropDocs);
  }
}
