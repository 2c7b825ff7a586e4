package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.common.Hashes;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SequencedMap;
import java.util.TreeMap;

/**
 * What a task has changed, so that the same call in another state is not taken for a repeat. Of a
 * file tool's change the content is known. Of any other effect, only that the call was made.
 */
final class ChangeTracker {
  private record FileChange(String path, String before) {}

  private record Reading(String result, int afterEffects) {}

  private final Map<String, String> original = new HashMap<>();
  private final Map<String, String> files = new TreeMap<>();
  private final Map<String, FileChange> fileChanges = new HashMap<>();

  /** The calls with other effects, each once and the latest last, with their evidence ids. */
  private final SequencedMap<String, String> effects = new LinkedHashMap<>();

  private final Map<String, Reading> readings = new HashMap<>();
  private final Map<String, String> changedReadings = new TreeMap<>();
  private int effectsMade;

  /**
   * Names the state as a call meets it. The call's own earlier effects are no part of that, or no
   * call with an effect could ever be a repeat.
   */
  String stateFor(String fingerprint) {
    return Hashes.sha256(
        files
            + effects.keySet().stream()
                .filter(call -> !call.equals(fingerprint))
                .toList()
                .toString()
            + changedReadings);
  }

  /** Notes a call with an effect, which may have changed something even if it failed. */
  void effect(String fingerprint, String evidenceId, JsonNode undoState, String result) {
    if (undoState.has("path") && undoState.has("before") && undoState.has("after")) {
      var change = new FileChange(undoState.path("path").asText(), content(undoState, "before"));
      original.putIfAbsent(change.path(), change.before());
      fileChanges.put(evidenceId, change);
      setFile(change.path(), content(undoState, "after"));
    } else {
      // A tool that only looks is often declared with an effect, as every MCP tool is by default.
      read(fingerprint, result);
      effect(fingerprint, evidenceId);
      readings.put(fingerprint, new Reading(Hashes.sha256(result), effectsMade));
    }
  }

  void effect(String fingerprint, String evidenceId) {
    effects.putLast(fingerprint, evidenceId);
    effectsMade++;
  }

  /** A reading that differs after an effect shows that the effect changed something. */
  void read(String fingerprint, String result) {
    String hash = Hashes.sha256(result);
    Reading before = readings.put(fingerprint, new Reading(hash, effectsMade));
    if (before != null && before.afterEffects() < effectsMade && !before.result().equals(hash)) {
      changedReadings.put(fingerprint, hash);
    }
  }

  void undone(String evidenceId) {
    FileChange change = fileChanges.remove(evidenceId);
    if (change != null) {
      setFile(change.path(), change.before());
    }
    effects.values().remove(evidenceId);
  }

  private void setFile(String path, String content) {
    if (content.equals(original.get(path))) {
      files.remove(path);
    } else {
      files.put(path, content);
    }
  }

  /** A hash, with or without the prefix that makes it an artifact's reference. */
  private static String content(JsonNode undoState, String when) {
    return undoState.path(when).asText().replaceFirst("^sha256:", "");
  }
}
