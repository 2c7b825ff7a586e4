package dev.muster.worker.model;

import dev.muster.schemas.common.Spelling;
import dev.muster.worker.config.ConfigNode;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;

/** The {@code models} section of muster.yaml. */
public final class Models {
  private final Map<String, ModelConfig> configs = new LinkedHashMap<>();
  private final Map<String, String> environment;

  /** Checks every entry, used or not. */
  public Models(ConfigNode root) {
    environment = root.environment();
    Set<String> lanes = root.get("lanes").entries().keySet();
    root.get("models")
        .entries()
        .forEach(
            (name, node) -> {
              ModelConfig config = node.as(ModelConfig.class);
              // A worker on a cluster may leave the lanes to the installation's own file.
              if (config.lane() != null && !lanes.isEmpty() && !lanes.contains(config.lane())) {
                throw node.get("lane").error(Spelling.unknown("lane", config.lane(), lanes));
              }
              configs.put(name, config);
            });
  }

  /** The entry of that name. An error points at the key that asked for it. */
  public ModelConfig find(String name, ConfigNode askedAt) {
    ModelConfig config = configs.get(name);
    if (config == null) {
      throw askedAt.error(
          configs.isEmpty()
              ? "the file has no models section"
              : Spelling.unknown("model", name, configs.keySet()));
    }
    return config;
  }

  public Model connect(ModelConfig config) {
    return new HttpModel(config, environment);
  }
}
