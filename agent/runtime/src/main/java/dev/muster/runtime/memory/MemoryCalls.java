package dev.muster.runtime.memory;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Memories;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.memory.Draft;
import dev.muster.schemas.memory.MemoryKind;
import dev.muster.schemas.memory.Scope;
import dev.muster.schemas.memory.ScopeLevel;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Memory for programs that speak JSON: each call by its name, from arguments to answer. */
public final class MemoryCalls {
  public static final int DEFAULT_TOP = 8;
  public static final int DEFAULT_TOKENS = 800;

  private MemoryCalls() {}

  public static Map<String, Function<ObjectNode, JsonNode>> of(Memories memories) {
    return Map.of(
        "memory_recall",
        line ->
            PlainJson.toTree(
                memories.recall(
                    line.path("query").asText(),
                    line.path("top").asInt(DEFAULT_TOP),
                    line.path("tokens").asInt(DEFAULT_TOKENS))),
        "memory_evidence",
        line -> PlainJson.toTree(memories.evidence(line.path("id").asText())),
        "memory_propose",
        line ->
            PlainJson.toTree(
                memories.propose(
                    line.path("text").asText(), kind(line), reach(line), texts(line, "evidence"))),
        "memory_candidates",
        line ->
            JsonNodeFactory.instance
                .arrayNode()
                .addAll(memories.candidates().stream().map(PlainJson::toTree).toList()),
        "memory_confirm",
        line ->
            PlainJson.toTree(
                memories.confirm(line.path("id").asText(), reach(line), texts(line, "evidence"))),
        "memory_feedback",
        line -> {
          memories.feedback(
              line.path("trace_id").asText(), texts(line, "adopted"), texts(line, "corrected"));
          return NullNode.getInstance();
        });
  }

  /** The {@code kind} of a call's arguments; a fact if they name none. */
  public static MemoryKind kind(JsonNode arguments) {
    ObjectNode draft = JsonNodeFactory.instance.objectNode().put("text", "");
    return PlainJson.fromTree(draft.put("kind", arguments.path("kind").asText("fact")), Draft.class)
        .getKind();
  }

  private static ScopeLevel reach(JsonNode line) {
    ObjectNode scope =
        JsonNodeFactory.instance.objectNode().put("level", line.path("scope").asText("user"));
    return PlainJson.fromTree(scope, Scope.class).getLevel();
  }

  private static List<String> texts(JsonNode line, String key) {
    return line.path(key).valueStream().map(JsonNode::asText).toList();
  }
}
