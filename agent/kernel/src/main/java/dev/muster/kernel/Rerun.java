package dev.muster.kernel;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import dev.muster.api.Effect;
import dev.muster.api.Model;
import dev.muster.api.Prompt;
import dev.muster.api.Tool;
import dev.muster.api.ToolCall;
import dev.muster.api.ToolResult;
import dev.muster.api.ToolSpec;
import dev.muster.kernel.check.CheckResults;
import dev.muster.models.ModelConfig;
import dev.muster.runtime.step.AgentDefinition;
import dev.muster.runtime.step.BuiltInAgent;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Rebuilds a model agent from the set-up in a journal, with no muster.yaml and no real tool. */
public final class Rerun {
  /** Answers a tool call or a check in the real one's place. */
  @FunctionalInterface
  public interface Results {
    /**
     * {@code reads} is set for a tool that had no effect in the original, and never for a check.
     */
    ToolResult of(String tool, ToolCall call, boolean reads) throws Exception;
  }

  private record StandIn(ToolSpec spec, boolean reads, Results results) implements Tool {
    @Override
    public ToolResult call(ToolCall call) throws Exception {
      return results.of(spec.name(), call, reads);
    }

    @Override
    public ToolResult undo(ToolCall call, ToolResult result) {
      return ToolResult.of("Undone", NullNode.getInstance());
    }
  }

  private Rerun() {}

  /** The agent as it ran. It shows each context, with its hash, and has nothing to call. */
  public static AgentDefinition asRecorded(
      String name, JsonNode setup, BiConsumer<String, Prompt> contexts) {
    Results none =
        (tool, call, reads) -> {
          throw new IllegalStateException("A replay called " + tool);
        };
    Model absent =
        (prompt, deltas) -> {
          throw new IllegalStateException("A replay called the model");
        };
    Setup recorded = Json.read(setup, Setup.class);
    return define(
        name,
        recorded,
        none,
        new Dependencies(
            List.of(new ModelEntry("", absent, recorded.model())), checks(none), contexts));
  }

  /** The agent with a live model, and other instructions if they are given. */
  public static AgentDefinition changed(
      String name,
      JsonNode setup,
      @Nullable String instructions,
      ModelConfig config,
      Model model,
      Results results) {
    Setup recorded = Json.read(setup, Setup.class);
    Setup changed =
        recorded.with(
            requireNonNullElse(instructions, recorded.instructions()),
            Setup.ModelLimits.of(config));
    return define(
        name,
        changed,
        results,
        new Dependencies(
            List.of(ModelEntry.of(config, model)), checks(results), (hash, prompt) -> {}));
  }

  private static Function<String, Tool> checks(Results results) {
    return name -> new StandIn(CheckResults.spec(name).build(), false, results);
  }

  private static AgentDefinition define(
      String name, Setup setup, Results results, Dependencies dependencies) {
    Tool[] tools =
        setup.tools().stream()
            .map(tool -> new StandIn(tool.standIn(), tool.effect() == Effect.NONE, results))
            .toArray(Tool[]::new);
    return AgentDefinition.of(
            name,
            (BuiltInAgent) context -> ModelAgent.run(context, () -> setup, dependencies),
            tools)
        .withDelegates(AgentDefinition.ANY);
  }
}
