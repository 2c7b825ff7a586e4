package dev.muster.kernel.replay;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.ArtifactStore;
import dev.muster.runtime.attempt.MemoryArtifacts;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Texts;
import dev.muster.schemas.journal.JournalEntry;
import dev.muster.schemas.journal.Payload;
import dev.muster.schemas.json.PlainJson;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;

/** A journal as JSON Lines, with the artifacts and pictures that its steps refer to. */
public final class JournalFile {
  private JournalFile() {}

  public static void write(Recording recording, Path file) throws IOException {
    List<String> lines = new ArrayList<>();
    recording.entries().forEach(entry -> lines.add(PlainJson.toText(entry)));
    recording.steps().stream()
        .flatMap(step -> Stream.of(step.getStep().getInput(), step.getResult()))
        .map(Payload::getRef)
        .filter(Objects::nonNull)
        .distinct()
        .map(
            reference ->
                artifact(reference)
                    .put("text", new String(recording.artifacts().get(reference), UTF_8)))
        .forEach(artifact -> lines.add(artifact.toString()));
    recording.steps().stream()
        .flatMap(step -> recording.read(step.getResult()).path("images").valueStream())
        .filter(image -> image.has("media_type") && image.has("reference"))
        .map(image -> image.get("reference").asText())
        .distinct()
        .map(reference -> artifact(reference).put("base64", recording.artifacts().get(reference)))
        .forEach(artifact -> lines.add(artifact.toString()));
    Files.write(file, lines);
  }

  private static ObjectNode artifact(String reference) {
    return PlainJson.mapper().createObjectNode().put("artifact", reference);
  }

  public static Recording read(Path file) throws IOException {
    List<JournalEntry> entries = new ArrayList<>();
    ArtifactStore artifacts = new MemoryArtifacts();
    int number = 0;
    for (String line : Texts.withoutByteOrderMark(Files.readString(file)).lines().toList()) {
      number++;
      try {
        if (!line.isBlank()) {
          take(PlainJson.mapper().readTree(line), entries, artifacts);
        }
      } catch (JsonProcessingException | InvalidInputException e) {
        throw new InvalidInputException(
            file + ": line " + number + " is no line of an exported journal: " + e.getMessage());
      }
    }
    return new Recording(entries, artifacts);
  }

  private static void take(JsonNode line, List<JournalEntry> entries, ArtifactStore artifacts)
      throws IOException {
    if (!line.has("artifact")) {
      entries.add(PlainJson.fromReply(line, JournalEntry.class));
    } else if (!artifacts
        .put(
            line.path("base64").isTextual()
                ? line.get("base64").binaryValue()
                : line.path("text").asText().getBytes(UTF_8))
        .equals(line.path("artifact").asText())) {
      throw new InvalidInputException("the artifact's text does not match its hash");
    }
  }
}
