package dev.muster.runtime.step;

import static java.util.stream.Collectors.toMap;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.schemas.journal.Checkpointed;
import dev.muster.schemas.journal.JournalEntry;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Saves and restores what the runtime keeps beside an agent's own state. */
public final class Checkpoints {
  private final Scope scope;
  private final Steps steps;
  private final Signals signals;
  private final ToolCalls tools;
  private final TaskChildren children;
  private final AgentVersion version;
  private int lastBefore = 1;

  Checkpoints(
      Scope scope,
      Steps steps,
      Signals signals,
      ToolCalls tools,
      TaskChildren children,
      AgentVersion version) {
    this.version = version;
    this.scope = scope;
    this.steps = steps;
    this.signals = signals;
    this.tools = tools;
    this.children = children;
  }

  /** Whether the entry is a checkpoint that an attempt of this generation cannot start from. */
  public static boolean isOutdated(JournalEntry entry, int generation) {
    return entry.getBody() instanceof Checkpointed saved
        && saved.getOneGeneration()
        && saved.getGeneration() != generation;
  }

  /** Goes on from the last checkpoint, if any, and names the workspace that it is tied to. */
  @Nullable String restore() {
    Checkpointed checkpoint = scope.history().checkpoint();
    if (checkpoint == null) {
      return null;
    }
    JsonNode runtime = scope.load(checkpoint.getRuntime());
    lastBefore = checkpoint.getBefore();
    steps.restore(lastBefore, runtime);
    signals.restore(runtime);
    tools.restore(runtime);
    children.restore(runtime);
    scope
        .history()
        .noteDefinition(
            runtime
                .path("definition")
                .propertyStream()
                .collect(toMap(Map.Entry::getKey, part -> part.getValue().asText())));
    return runtime.path("workspace").textValue();
  }

  /** How many recorded steps this attempt has gone through that no checkpoint covers. */
  int stepsReplayed() {
    return steps.isAtFrontier() ? scope.history().lastStep() + 1 - lastBefore : 0;
  }

  /**
   * Writes a checkpoint.
   *
   * @param withCalls whether it keeps the calls that can be undone or must not be repeated. Which
   *     those are changes with a resume, and they may be sensitive.
   */
  Checkpointed write(JsonNode state, boolean withCalls) {
    ObjectNode runtime = JsonNodeFactory.instance.objectNode();
    steps.save(runtime);
    signals.save(runtime);
    tools.save(runtime);
    children.save(runtime);
    version.parts().forEach(runtime.putObject("definition")::put);
    if (withCalls) {
      tools.saveCalls(runtime);
    }
    if (scope.control().hasLocalEffects()) {
      runtime.put("workspace", scope.resources().workspace().id());
    }
    var checkpoint =
        new Checkpointed(
            steps.next(),
            scope.dispatch().getGeneration(),
            Payloads.write(state, withCalls, scope.resources().artifacts()),
            Payloads.write(runtime, withCalls, scope.resources().artifacts()),
            withCalls);
    scope.journal().write(checkpoint);
    lastBefore = steps.next();
    return checkpoint;
  }
}
