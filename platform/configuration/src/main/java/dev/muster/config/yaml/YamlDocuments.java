package dev.muster.config.yaml;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.json.PlainJson;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.Yaml;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;

/**
 * Reads YAML as the JSON that its author meant. Only what JSON would call a number or a boolean is
 * one, so that the postcode 01234, the country NO and the time 12:30 stay text.
 */
public final class YamlDocuments {
  private static final Pattern NUMBER =
      Pattern.compile("-?(0|[1-9][0-9]{0,99})(\\.[0-9]{1,99})?([eE][-+]?[0-9]{1,2})?");
  private static final Pattern NO_BREAK_SPACE = Pattern.compile("^[ -]*([\\w.-]+:)?\u00A0");
  private static final int MAX_DEPTH = 64;
  // More than the largest request can hold; it stops aliases that multiply each other.
  private static final int MAX_VALUES = 200_000;
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private final Map<String, Integer> lines = new HashMap<>();
  private final String repeatedKeyHint;
  private int values;

  private YamlDocuments(String repeatedKeyHint) {
    this.repeatedKeyHint = repeatedKeyHint;
  }

  /** Each document that is not empty; a document that is a list gives each of its elements. */
  public static List<Document> read(String text, String repeatedKeyHint) {
    var options = new LoaderOptions();
    options.setMergeOnCompose(true);
    options.setNestingDepthLimit(MAX_DEPTH);
    options.setMaxAliasesForCollections(Integer.MAX_VALUE);
    options.setCodePointLimit(Integer.MAX_VALUE);
    List<Document> documents = new ArrayList<>();
    try {
      for (Node root : new Yaml(options).composeAll(new StringReader(text))) {
        for (Node node : root instanceof SequenceNode list ? list.getValue() : List.of(root)) {
          var reader = new YamlDocuments(repeatedKeyHint);
          JsonNode value = reader.convert(node, "", 0);
          if (!value.isNull()) {
            documents.add(new Document(value, lineOf(node), reader.lines));
          }
        }
      }
    } catch (MarkedYAMLException e) {
      throw explain(e, text);
    } catch (YAMLException e) {
      throw new BadLine(0, "not valid YAML: " + e.getMessage());
    }
    return documents;
  }

  /** The parser notices a no-break space a line late, and nobody can see one. */
  private static BadLine explain(MarkedYAMLException e, String text) {
    int line = e.getProblemMark().getLine() + 1;
    List<String> lines = text.lines().limit(line).toList();
    for (int i = Math.max(0, lines.size() - 2); i < lines.size(); i++) {
      if (NO_BREAK_SPACE.matcher(lines.get(i)).find()) {
        return new BadLine(i + 1, "not valid YAML: a no-break space stands for a plain one");
      }
    }
    boolean colon = String.valueOf(e.getProblem()).startsWith("mapping values are not allowed");
    String hint = colon ? "; check the indentation, and put text that holds ': ' in quotes" : "";
    return new BadLine(line, "not valid YAML: " + e.getProblem() + hint);
  }

  private JsonNode convert(Node node, String path, int depth) {
    if (depth > MAX_DEPTH) {
      throw new BadLine(lineOf(node), "values nest more than " + MAX_DEPTH + " deep");
    }
    if (++values > MAX_VALUES) {
      throw new BadLine(lineOf(node), "the document is too large: over " + MAX_VALUES + " values");
    }
    return switch (node) {
      case MappingNode mapping -> object(mapping, path, depth);
      case SequenceNode list -> array(list, path, depth);
      default -> scalar((ScalarNode) node);
    };
  }

  private ObjectNode object(MappingNode mapping, String path, int depth) {
    ObjectNode object = NODES.objectNode();
    for (NodeTuple entry : mapping.getValue()) {
      if (!(entry.getKeyNode() instanceof ScalarNode key)) {
        throw new BadLine(lineOf(entry.getKeyNode()), "a key must be text; quote {{ and }}");
      }
      String name = key.getValue();
      if (object.has(name)) {
        throw new BadLine(
            lineOf(key),
            "the key '" + name + "' appears twice" + (depth == 0 ? repeatedKeyHint : ""));
      }
      String child = path.isEmpty() ? name : path + "." + name;
      lines.put(child, lineOf(key));
      object.set(name, convert(entry.getValueNode(), child, depth + 1));
    }
    return object;
  }

  private ArrayNode array(SequenceNode list, String path, int depth) {
    ArrayNode array = NODES.arrayNode();
    for (Node element : list.getValue()) {
      array.add(convert(element, path + "[" + array.size() + "]", depth + 1));
    }
    return array;
  }

  private static JsonNode scalar(ScalarNode scalar) {
    String text = scalar.getValue();
    if (!scalar.isPlain() || scalar.getTag().equals(Tag.STR)) {
      return NODES.textNode(text);
    }
    return switch (text) {
      case "", "~", "null", "Null", "NULL" -> NODES.nullNode();
      case "true", "True", "TRUE" -> NODES.booleanNode(true);
      case "false", "False", "FALSE" -> NODES.booleanNode(false);
      default -> NUMBER.matcher(text).matches() ? PlainJson.parse(text) : NODES.textNode(text);
    };
  }

  private static int lineOf(Node node) {
    return node.getStartMark().getLine() + 1;
  }
}
