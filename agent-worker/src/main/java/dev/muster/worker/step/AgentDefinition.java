package dev.muster.worker.step;

import dev.muster.api.Agent;
import dev.muster.api.Tool;
import dev.muster.schemas.task.Budget;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * An agent as muster.yaml sets it up.
 *
 * @param grants tools that it may pass on to children without using them itself
 * @param delegates agents that it may spawn, or {@link #ANY}
 * @param budget the default for its tasks, and the most that a request may ask for
 */
public record AgentDefinition(
    String name,
    Agent agent,
    List<Tool> tools,
    List<String> grants,
    List<String> delegates,
    @Nullable Budget budget) {

  /** As the only delegate: any agent, with all the tools that the request allows. */
  public static final String ANY = "*";

  public static AgentDefinition of(String name, Agent agent, Tool... tools) {
    return new AgentDefinition(name, agent, List.of(tools), List.of(), List.of(), null);
  }

  public AgentDefinition withDelegates(String... agents) {
    return new AgentDefinition(name, agent, tools, grants, List.of(agents), budget);
  }

  /** The tools that it may use or grant. */
  public List<String> reach() {
    return Stream.concat(tools.stream().map(tool -> tool.spec().name()), grants.stream())
        .distinct()
        .toList();
  }
}
