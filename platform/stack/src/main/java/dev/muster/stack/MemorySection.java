package dev.muster.stack;

import dev.muster.config.ConfigNode;
import dev.muster.memory.embed.EmbedderSettings;
import dev.muster.memory.wiring.ChosenEmbedder;
import dev.muster.schemas.common.InvalidInputException;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Hands the {@code memory} section of muster.yaml to the memory service. */
public final class MemorySection {
  private MemorySection() {}

  static EmbedderSettings read(ConfigNode project) {
    project.get("memory").allowOnly(List.of("embedder"));
    return project.get("memory").get("embedder").as(EmbedderSettings.class);
  }

  /** Call it with the data folder occupied, before the services start. */
  public static void apply(@Nullable ConfigNode project, DataFolder data) throws IOException {
    if (project == null) {
      return;
    }
    ConfigNode node = project.get("memory").get("embedder");
    var chosen = new ChosenEmbedder(read(project), project.folder().toString());
    try {
      chosen.keepIn(data.state());
    } catch (InvalidInputException e) {
      throw node.error(String.valueOf(e.getMessage()));
    }
  }
}
