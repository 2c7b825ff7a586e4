package dev.muster.infra.registry;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.registry.SchemaType;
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

  private Definition schema(String body) {
    JsonNode given = parse(body, RegistryRefusal.BAD_SCHEMA);
    String type = given.path("schemaType").asText("AVRO");
    String text = given.path("schema").asText();
    List<Version> targets = new ArrayList<>();
    ArrayNode references = JSON.arrayNode();
    for (JsonNode reference : given.path("references")) {
      Version target = subjects.referredTo(reference);
      targets.add(target);
      references
          .addObject()
          .put("name", reference.path("name").asText())
          .put("subject", target.subject())
          .put("version", target.number());
    }
    try {
      return switch (type) {
        case "AVRO" -> avro(text, targets);
        case "JSON" ->
            new Definition(SchemaType.JSON, PlainJson.parse(text).toString(), references);
        case "PROTOBUF" -> new Definition(SchemaType.PROTOBUF, descriptor(text), references);
        default -> throw new InvalidInputException("the types are " + List.of(SchemaType.values()));
      };
    } catch (RuntimeException e) {
      throw new RegistryRefusal(
          RegistryRefusal.BAD_SCHEMA, "The schema is not valid " + type + ": " + e.getMessage());
    }
  }

  /** References are written into the stored schema, so that a reader needs one call. */
  private static Definition avro(String text, List<Version> references) {
    var parser = new Schema.Parser();
    references.forEach(each -> parser.addTypes(List.of(each.schema().avro())));
    return Definition.of(parser.parse(text));
  }

  private static String descriptor(String text) {
    if (!text.matches("[A-Za-z0-9+/]++={0,2}")) {
      throw new InvalidInputException(
          "the embedded registry takes a FileDescriptorProto in Base64, and no .proto text");
    }
    return text;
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
