package dev.muster.models;

import static java.util.Objects.requireNonNull;

import dev.muster.api.Model;
import dev.muster.config.ConfigNode;
import dev.muster.config.LimitsConfig;
import dev.muster.config.PluginJars;
import dev.muster.runtime.process.Program;
import dev.muster.schemas.admission.Lane;
import dev.muster.schemas.common.Spelling;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The {@code models} section of muster.yaml. */
public final class Models {
  private final Map<String, ModelConfig> configs = new LinkedHashMap<>();
  private final Map<ModelConfig, Program> keyCommands = new HashMap<>();
  private final Set<ModelConfig> withDefaultOutput = new HashSet<>();
  private final Map<ModelConfig, Model> fromPlugins = new HashMap<>();
  private final Map<String, String> environment;

  public Models(ConfigNode root) {
    this(root, new PluginJars(root));
  }

  /** Checks every entry, used or not. */
  public Models(ConfigNode root, PluginJars plugins) {
    environment = root.environment();
    Map<String, Lane> lanes = LimitsConfig.read(root).getLanes();
    root.get("models")
        .entries()
        .forEach(
            (name, node) -> {
              ModelConfig config = node.as(ModelConfig.class);
              // A worker on a cluster may leave the lanes to the installation's own file.
              if (config.lane() != null && !lanes.isEmpty() && !lanes.containsKey(config.lane())) {
                throw node.get("lane")
                    .error(Spelling.unknown("lane", config.lane(), lanes.keySet()));
              }
              Lane lane = config.lane() == null ? null : lanes.get(config.lane());
              if (lane != null && lane.getCostMicros() != null && config.price() == null) {
                throw node.get("lane")
                    .error(
                        "that lane has a cost_usd, and this model has no price to count against it");
              }
              if (!node.get("max_output_tokens").isPresent()) {
                if (lane != null && lane.getTokens() != null) {
                  config = config.fittedToLane(lane.getTokens().getCount());
                }
                withDefaultOutput.add(config);
              }
              if (!config.isBuiltIn()) {
                fromPlugins.put(config, PluginModel.of(config, node, plugins));
              } else if (config.apiKeyCommand() != null) {
                // A cloud's command finds its own login in variables of its choice.
                keyCommands.put(config, Program.read(node.get("api_key_command"), environment));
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
    return config.isBuiltIn() ? http(config) : requireNonNull(fromPlugins.get(config));
  }

  public Set<String> names() {
    return configs.keySet();
  }

  /** Tries the entry of that name with one call. */
  public List<ModelCheck.Finding> check(String name) throws InterruptedException {
    ModelConfig config = requireNonNull(configs.get(name));
    return new ModelCheck(config, connect(config)).run();
  }

  private HttpModel http(ModelConfig config) {
    return new HttpModel(
        config, environment, keyCommands.get(config), withDefaultOutput.contains(config));
  }
}
