package dev.muster.worker.catalog;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Tool;
import dev.muster.config.ConfigNode;
import dev.muster.runtime.step.AgentVersion;
import dev.muster.schemas.common.Secrets;
import dev.muster.tools.ToolCatalog;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Hashes the parts of muster.yaml that define an agent. A short secret could be guessed from its
 * hash, so variables count by their names, and values that are named like secrets do not count.
 */
final class AgentVersions {
  private final ConfigNode root;
  private final Map<String, String> parts = new TreeMap<>();

  private AgentVersions(ConfigNode root) {
    this.root = root;
  }

  static AgentVersion of(ConfigNode root, String agent, Catalog.Kind kind, List<Tool> tools) {
    var version = new AgentVersions(root);
    version
        .written("agents", agent)
        .forEachEntry((key, value) -> version.add("agents." + agent + "." + key, value));
    for (Tool tool : tools) {
      version.addEntry("tools", tool.spec().name());
      version.addEntry("mcp_servers", ToolCatalog.serverOf(tool.spec().name()));
    }
    if (kind == Catalog.Kind.MODEL) {
      version.addModel(root.get("agents").get(agent).get("model").as(String.class, "default"));
    }
    return new AgentVersion(version.parts);
  }

  private void addModel(String name) {
    if (!parts.containsKey("models." + name)) {
      ConfigNode model = root.get("models").get(name);
      addEntry("models", name);
      // It often comes from a variable, and is no secret.
      add("models." + name + ".name", model.get("name").json());
      model.get("fallback").texts().forEach(this::addModel);
    }
  }

  private void addEntry(String section, String name) {
    add(section + "." + name, written(section, name));
  }

  private JsonNode written(String section, String name) {
    return root.fileAsWritten().path(section).path(name);
  }

  private void add(String key, JsonNode value) {
    if (!value.isMissingNode()) {
      String name = key.substring(key.lastIndexOf('.') + 1);
      parts.put(key, AgentVersion.hashOf(withoutSecrets(name, value)));
    }
  }

  private static Object withoutSecrets(String name, JsonNode value) {
    if (value.isObject()) {
      boolean mayHoldSecrets = name.equals("env") || name.equals("headers");
      var fields = new TreeMap<String, Object>();
      value.forEachEntry(
          (key, field) ->
              fields.put(
                  key,
                  mayHoldSecrets && Secrets.isNameOfOne(key) ? "" : withoutSecrets(key, field)));
      return fields;
    }
    if (value.isArray()) {
      return value.valueStream().map(item -> withoutSecrets("", item)).toList();
    }
    return value.isTextual() ? Secrets.redact(value.asText()) : value;
  }
}
