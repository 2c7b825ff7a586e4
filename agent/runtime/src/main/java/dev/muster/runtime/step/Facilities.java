package dev.muster.runtime.step;

import dev.muster.api.ArtifactStore;
import dev.muster.runtime.trace.Tracing;
import java.util.Map;

/**
 * What all attempts on a worker share.
 *
 * @param agents the agents that this worker knows, by name
 */
public record Facilities(
    Map<String, AgentDefinition> agents,
    ArtifactStore artifacts,
    Workspace workspace,
    Tracing tracing) {

  public Facilities with(ArtifactStore other) {
    return new Facilities(agents, other, workspace, tracing);
  }

  /** For runs that leave no spans, such as replays. */
  public Facilities(
      Map<String, AgentDefinition> agents, ArtifactStore artifacts, Workspace workspace) {
    this(agents, artifacts, workspace, Tracing.OFF);
  }
}
