package dev.muster.infra.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import org.apache.avro.Schema;

/** Answers Confluent's REST calls from {@link Subjects}. */
final class Calls {
  /** A stored schema is escaped once more, and must still fit in one Kafka record. */
  static final int MAX_BODY_BYTES = 512 * 1024;

  private static final JsonNodeFactory JSON = JsonNodeFactory.instance;

  private final Subjects subjects;

  Calls(Subjects subjects) {
    this.subjects = subjects;
  }

  /**
   * Gives the body of a 200 reply, or throws {@link RegistryRefusal}.
   *
   * @param path the decoded segments after the registry's URL
   */
  JsonNode answer(String method, List<String> path, String body) {
    var call = new Call(method, path);
    return switch (call.route()) {
      case "GET subjects" -> array(subjects.names().stream().map(JSON::textNode));
      case "POST subjects/*" -> subjects.lookUp(call.name(0), schema(body)).toJson();
      case "GET subjects/*/versions" ->
          array(
              subjects.versions(call.name(0)).stream().map(each -> JSON.numberNode(each.number())));
      case "POST subjects/*/versions" -> subjects.register(call.name(0), schema(body)).toJson();
      case "GET subjects/*/versions/*" -> subjects.version(call.name(0), call.name(1)).toJson();
      case "GET schemas/ids/*" ->
          subjects
              .find("id " + call.name(0), each -> call.name(0).equals(Integer.toString(each.id())))
              .toJson();
      case "GET schemas/guids/*" ->
          subjects.find("guid " + call.name(0), each -> call.name(0).equals(each.guid())).toJson();
      case "GET config" -> level(Subjects.GLOBAL);
      case "GET config/*" -> level(call.name(0));
      case "PUT config" -> setLevel(Subjects.GLOBAL, body);
      case "PUT config/*" -> setLevel(call.name(0), body);
      case "POST compatibility/subjects/*/versions" ->
          verdict(subjects.problems(call.name(0), schema(body)));
      case "POST compatibility/subjects/*/versions/*" -> {
        List<Version> against = List.of(subjects.version(call.name(0), call.name(1)));
        yield verdict(subjects.effectiveLevel(call.name(0)).problems(schema(body), against));
      }
      // Serializers ask for a topic's associations first, and take a 404 to mean that it has none.
      default ->
          throw new RegistryRefusal(
              RegistryRefusal.NO_ROUTE, "The embedded registry does not serve this call.");
    };
  }

  private JsonNode level(String subject) {
    Compatibility level =
        subjects
            .ownLevel(subject)
            .orElseThrow(
                () ->
                    new RegistryRefusal(
                        RegistryRefusal.NO_SETTING,
                        "Subject '" + subject + "' has no level of its own."));
    return JSON.objectNode().put("compatibilityLevel", level.name());
  }

  private JsonNode setLevel(String subject, String body) {
    String name =
        parse(body, RegistryRefusal.BAD_LEVEL)
            .path("compatibility")
            .asText()
            .toUpperCase(Locale.ROOT);
    Compatibility level =
        Arrays.stream(Compatibility.values())
            .filter(each -> each.name().equals(name))
            .findFirst()
            .orElseThrow(
                () ->
                    new RegistryRefusal(
                        RegistryRefusal.BAD_LEVEL,
                        "'compatibility' is one of " + List.of(Compatibility.values()) + "."));
    subjects.setLevel(subject, level);
    return JSON.objectNode().put("compatibility", name);
  }

  private Schema schema(String body) {
    JsonNode given = parse(body, RegistryRefusal.BAD_SCHEMA);
    if (!given.path("schemaType").asText("AVRO").equals("AVRO")) {
      throw new RegistryRefusal(
          RegistryRefusal.BAD_SCHEMA, "The embedded registry takes only Avro schemas.");
    }
    // References are written into the stored schema, so that a reader needs one call.
    var parser = new Schema.Parser();
    for (JsonNode reference : given.path("references")) {
      Version target =
          subjects.version(reference.path("subject").asText(), reference.path("version").asText());
      parser.addTypes(List.of(target.schema()));
    }
    try {
      return parser.parse(given.path("schema").asText());
    } catch (RuntimeException e) {
      throw new RegistryRefusal(
          RegistryRefusal.BAD_SCHEMA, "The schema is not valid Avro: " + e.getMessage());
    }
  }

  private static JsonNode parse(String body, int refusal) {
    if (body.getBytes(StandardCharsets.UTF_8).length > MAX_BODY_BYTES) {
      throw new RegistryRefusal(refusal, "The body is larger than " + MAX_BODY_BYTES + " bytes.");
    }
    try {
      return PlainJson.parse(body);
    } catch (InvalidInputException e) {
      throw new RegistryRefusal(refusal, "The body is not usable: " + e.getMessage());
    }
  }

  private static JsonNode verdict(List<String> problems) {
    ObjectNode verdict = JSON.objectNode().put("is_compatible", problems.isEmpty());
    return verdict.set("messages", array(problems.stream().map(JSON::textNode)));
  }

  private static ArrayNode array(Stream<? extends JsonNode> elements) {
    return JSON.arrayNode().addAll(elements.toList());
  }

  /** A request's path, in which fixed words and the caller's names take turns. */
  private record Call(String method, List<String> path) {
    String route() {
      var words = new ArrayList<>(path);
      for (int i = firstName(); i < words.size(); i += 2) {
        words.set(i, "*");
      }
      return method + " " + String.join("/", words);
    }

    String name(int index) {
      return path.get(firstName() + 2 * index);
    }

    private int firstName() {
      return !path.isEmpty() && List.of("schemas", "compatibility").contains(path.getFirst())
          ? 2
          : 1;
    }
  }
}
