package dev.muster.worker.wiring;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.ArtifactStore;
import dev.muster.api.Effect;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.config.ConfigNode;
import dev.muster.kernel.replay.LiveCalls;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.WorkerResources;
import dev.muster.schemas.task.TaskRequest;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;

/**
 * Makes the calls of a fork that its journal lacks, if they have no effect and need no approval.
 * The project's tools, and their servers, start only with the first such call.
 */
public final class LiveTools implements LiveCalls, AutoCloseable {
  private record InWorkspace(
      JsonNode arguments,
      String idempotencyKey,
      TaskRequest request,
      int attempt,
      Path workspace,
      ArtifactStore artifacts)
      implements ToolCall {}

  private final ConfigNode project;
  private final List<String> made = new CopyOnWriteArrayList<>();
  private @Nullable WorkerSettings settings;

  public LiveTools(ConfigNode project) {
    this.project = project;
  }

  /** The result, marked as live; empty if the call may not be made. */
  @Override
  public Optional<ToolResult> call(String name, ToolCall call) throws Exception {
    WorkerResources resources = settings().resources(call.artifacts());
    Optional<Tool> tool =
        Optional.ofNullable(resources.agents().get(call.request().getAgent())).stream()
            .map(AgentDefinition::tools)
            .flatMap(List::stream)
            .filter(each -> each.spec().name().equals(name))
            .filter(each -> each.spec().effect() == Effect.NONE && !each.spec().approval())
            .findAny();
    if (tool.isEmpty()) {
      return Optional.empty();
    }
    made.add(name + " " + call.arguments());
    ToolResult result =
        tool.get()
            .call(
                new InWorkspace(
                    call.arguments(),
                    call.idempotencyKey(),
                    call.request(),
                    call.attempt(),
                    resources.workspace().folder(),
                    call.artifacts()));
    return Optional.of(result.withSummary("(live) " + result.summary()));
  }

  /** Each call so far, as its tool and arguments. */
  public List<String> made() {
    return List.copyOf(made);
  }

  private synchronized WorkerSettings settings() {
    if (settings == null) {
      settings = WorkerSettings.of(project);
    }
    return settings;
  }

  @Override
  public synchronized void close() {
    if (settings != null) {
      settings.close();
    }
  }
}
