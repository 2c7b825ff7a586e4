package dev.muster.cli.launch;

import dev.muster.cli.output.Output;
import dev.muster.config.ConfigFile;
import dev.muster.config.ConfigNode;
import dev.muster.schemas.topics.Namespace;
import dev.muster.stack.DataFolder;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options of the two commands that embed a stack. */
final class LocalOptions {
  @Option(
      names = "--data",
      paramLabel = "DIR",
      description = "Where topics, state and logs are kept (default: .muster beside muster.yaml).")
  private @Nullable Path data;

  @Option(
      names = "--namespace",
      paramLabel = "NAME",
      description = "The prefix of every topic (default: muster).")
  private String namespace = Namespace.DEFAULT.name();

  DataFolder dataFolder(Path config) {
    return data != null ? new DataFolder(data) : DataFolder.beside(config);
  }

  /** One muster.yaml serves a laptop and a cluster, so its cluster is no error here. */
  ConfigNode read(Path config, Output output) {
    ConfigNode root = ConfigFile.read(config);
    if (root.get("kafka").isPresent() || root.get("schema_registry").isPresent()) {
      output.note(
          "This stack has its own Kafka and registry. Those in "
              + config
              + " are for 'serve' and 'worker'.");
    }
    if (root.get("artifacts").isPresent()) {
      output.note("This stack keeps artifacts in its data folder. That section is for 'serve'.");
    }
    return root;
  }

  Namespace namespace() {
    return new Namespace(namespace);
  }
}
