package dev.muster.api;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;

/** One call, as its tool sees it. A status check and an undo see the call's own idempotency key. */
public interface ToolCall {
  /** The arguments, which satisfy the tool's input schema. */
  JsonNode arguments();

  /** The same each time that this call is tried, and different for every other. */
  String idempotencyKey();

  /** The task that makes the call. */
  TaskRequest request();

  int attempt();

  Path workspace();

  ArtifactStore artifacts();

  /** For what the call's programs print. That of a sensitive tool keeps nothing. */
  default TaskLog log() {
    return TaskLog.NONE;
  }
}
