package dev.muster.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.node.TextNode;
import dev.muster.config.yaml.BadLine;
import dev.muster.config.yaml.Document;
import dev.muster.config.yaml.YamlDocuments;
import dev.muster.schemas.common.InvalidInputException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.Reader;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.yaml.snakeyaml.reader.UnicodeReader;

/** Reads muster.yaml. Each section is checked by the code that uses it. */
public final class ConfigFile {
  private static final int MAX_BYTES = 1024 * 1024;
  private static final List<String> SECTIONS =
      List.of(
          "version",
          "limits",
          "lanes",
          "models",
          "tools",
          "mcp_servers",
          "agents",
          "triggers",
          "plugins",
          "worker",
          "memory",
          "artifacts",
          "retention",
          "kafka",
          "schema_registry");
  private static final Pattern VARIABLE = Pattern.compile("\\$(\\$?)\\{([^}]*)}");

  private ConfigFile() {}

  public static ConfigNode read(Path file) {
    return read(file, System.getenv());
  }

  public static ConfigNode read(Path file, Map<String, String> environment) {
    try (InputStream stream = Files.newInputStream(file)) {
      byte[] bytes = stream.readNBytes(MAX_BYTES + 1);
      if (bytes.length > MAX_BYTES) {
        throw new InvalidInputException(file + ": the file is larger than 1 MiB");
      }
      return parse(bytes, file, environment);
    } catch (NoSuchFileException e) {
      throw new InvalidInputException(file + ": there is no such file");
    } catch (IOException e) {
      throw new InvalidInputException(file + ": cannot be read: " + e.getMessage());
    }
  }

  /** Parses content as if it were in that file. */
  public static ConfigNode parse(byte[] content, Path file, Map<String, String> environment) {
    var origin = new ConfigNode.Origin(file, environment, document(content, file));
    var raw = new ConfigNode(origin, "", origin.document().value());
    var root = new ConfigNode(origin, "", withVariables(raw));
    root.allowOnly(SECTIONS);
    int version = root.get("version").as(Integer.class, 1);
    if (version != 1) {
      throw root.get("version").error("this release reads version 1, not " + version);
    }
    return root;
  }

  private static Document document(byte[] content, Path file) {
    var text = new StringWriter();
    try (Reader reader = new UnicodeReader(new ByteArrayInputStream(content))) {
      reader.transferTo(text);
      List<Document> documents = YamlDocuments.read(text.toString(), "");
      if (documents.size() != 1) {
        throw new BadLine(
            0,
            documents.isEmpty()
                ? "the file is empty"
                : "expected one mapping, not a list or several documents");
      }
      return documents.getFirst();
    } catch (BadLine e) {
      throw new InvalidInputException(e.describe(file.toString()), e);
    } catch (IOException e) {
      throw new InvalidInputException(file + " is not UTF-8 or UTF-16; save it as UTF-8", e);
    }
  }

  /** Works on parsed values, so that a variable's content can never change the file's structure. */
  private static JsonNode withVariables(ConfigNode node) {
    JsonNode json = node.json();
    if (json.isObject()) {
      ObjectNode object = Binding.MAPPER.createObjectNode();
      node.entries().forEach((key, value) -> object.set(key, withVariables(value)));
      return object;
    }
    if (json.isArray()) {
      ArrayNode array = Binding.MAPPER.createArrayNode();
      for (int i = 0; i < json.size(); i++) {
        array.add(withVariables(node.item(i)));
      }
      return array;
    }
    return json.isTextual() ? TextNode.valueOf(fill(json.asText(), node)) : json;
  }

  private static String fill(String text, ConfigNode node) {
    return VARIABLE
        .matcher(text)
        .replaceAll(
            match -> {
              String[] parts = match.group(2).split(":[-+]", 2);
              String name = parts[0];
              String value =
                  match.group(1).isEmpty()
                      ? node.environment().get(name)
                      : "${" + match.group(2) + "}";
              boolean unset = value == null || value.isEmpty();
              if (match.group(1).isEmpty() && match.group(2).startsWith(name + ":+")) {
                value = unset ? "" : parts[1];
              } else if (parts.length == 2 && unset) {
                value = parts[1];
              }
              if (value == null) {
                throw node.error(
                    "the environment variable %s is not set; write $${%s} for the text itself"
                        .formatted(name, name));
              }
              return Matcher.quoteReplacement(value);
            });
  }
}
