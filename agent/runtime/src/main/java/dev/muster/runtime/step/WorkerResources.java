package dev.muster.runtime.step;

import dev.muster.api.ArtifactStore;
import dev.muster.runtime.trace.Tracing;
import java.util.Map;

/**
 * What all attempts on a worker share.
 *
 * @param agents the agents that this worker knows, by name
 */
public record WorkerResources(
    Map<String, AgentDefinition> agents,
    ArtifactStore artifacts,
    Workspace workspace,
    Tracing tracing,
    WorkerIsolation isolation) {
  public WorkerResources(
      Map<String, AgentDefinition> agents,
      ArtifactStore artifacts,
      Workspace workspace,
      Tracing tracing) {
    this(agents, artifacts, workspace, tracing, WorkerIsolation.NONE);
  }

  public WorkerResources with(WorkerIsolation other) {
    return new WorkerResources(agents, artifacts, workspace, tracing, other);
  }

  public WorkerResources with(ArtifactStore other) {
    return new WorkerResources(agents, other, workspace, tracing, isolation);
  }

  /** For runs that leave no spans, such as replays. */
  public WorkerResources(
      Map<String, AgentDefinition> agents, ArtifactStore artifacts, Workspace workspace) {
    this(agents, artifacts, workspace, Tracing.OFF);
  }
}
