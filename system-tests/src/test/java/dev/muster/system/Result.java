package dev.muster.system;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.json.PlainJson;
import java.util.List;

/** What a finished command left. */
record Result(int exitCode, String out, String err) {
  /** The lines of a command that was given {@code --json}. */
  List<JsonNode> json() {
    return out.lines().map(PlainJson::parse).toList();
  }

  /** This result, or a failed test that shows the command's output. */
  Result expectExit(int expected) {
    if (exitCode != expected) {
      throw new AssertionError("Expected exit code " + expected + " of " + this);
    }
    return this;
  }
}
