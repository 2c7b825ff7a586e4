package dev.muster.stack;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.config.ConfigNode;
import dev.muster.kernel.replay.Fork;
import dev.muster.kernel.replay.Recording;
import dev.muster.models.ModelConfig;
import dev.muster.models.Models;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.runtime.step.Payloads;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.worker.wiring.LiveTools;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Reads a task's journal, and runs the task again from it. */
public final class Journals {
  /** A fork, and the calls that it made live because the journal lacked them. */
  public record Forked(Fork fork, List<String> liveCalls) {}

  private Journals() {}

  public static Recording recording(
      List<JournalEntry> entries, Function<String, byte[]> artifacts) {
    return new Recording(entries, new MemoryArtifacts(artifacts));
  }

  public static JsonNode read(Payload payload, Function<String, byte[]> artifacts) {
    return Payloads.read(payload, new MemoryArtifacts(artifacts));
  }

  /** A model or instructions that are not given are those of the task's agent in the file. */
  public static Forked fork(
      Recording recording, ConfigNode root, @Nullable String model, @Nullable String instructions)
      throws InterruptedException {
    JsonNode agent = root.get("agents").get(recording.request().getAgent()).json();
    Models models = new Models(root);
    ModelConfig chosen =
        models.find(
            requireNonNullElse(model, agent.path("model").asText("default")), root.get("models"));
    try (var live = new LiveTools(root)) {
      Fork fork =
          Fork.of(
              recording,
              instructions != null ? instructions : agent.path("instructions").textValue(),
              chosen,
              models.connect(chosen),
              live);
      return new Forked(fork, live.made());
    }
  }
}
