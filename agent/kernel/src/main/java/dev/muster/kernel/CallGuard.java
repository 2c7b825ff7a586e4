package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Effect;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.expressions.JsonSchemas;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.common.Spelling;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Fact;
import dev.muster.schemas.task.Verdict;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Decides, before anything runs, whether a call of the model's may be made. */
final class CallGuard {
  private final TaskState state;
  private final boolean unquotes;
  private final ToolOffer offer;
  private final Map<String, Setup.Offered> offered = new LinkedHashMap<>();
  private final Map<String, OwnTool> own = new LinkedHashMap<>();

  /** A call that passed. */
  sealed interface Admitted {}

  /** A call for the runtime, which checks its schema and budget. */
  record Outside(Setup.Offered tool, JsonNode arguments) implements Admitted {}

  /** A call for the kernel itself. */
  record Inside(OwnTool tool, JsonNode arguments) implements Admitted {}

  CallGuard(Setup setup, TaskState state, List<Toolkit> toolkits) {
    this.state = state;
    setup.tools().forEach(tool -> offered.put(tool.function().name(), tool));
    toolkits.forEach(
        toolkit -> toolkit.tools().forEach(tool -> own.put(tool.function().name(), tool)));
    this.unquotes = !setup.isFirstFormat();
    this.offer =
        new ToolOffer(
            setup,
            state,
            Stream.concat(
                    offered.values().stream().map(Setup.Offered::function),
                    own.values().stream().map(OwnTool::function))
                .toList());
  }

  /** The tools to tell the model of, whatever the phase: a change to them spoils the cache. */
  List<Prompt.Function> functions() {
    return offer.now();
  }

  Admitted admit(Reply.Call call, Phase phase) {
    OwnTool inside = own.get(call.name());
    if (inside != null) {
      requirePhase(phase, inside.use());
      JsonNode arguments = arguments(call, inside.function());
      List<String> problems = JsonSchemas.problems(inside.function().input(), arguments);
      if (!problems.isEmpty()) {
        throw new CallRefusal("Invalid arguments: " + String.join("; ", problems));
      }
      return new Inside(inside, arguments);
    }
    Setup.Offered tool = offered.get(call.name());
    if (tool == null) {
      throw new CallRefusal(
          Spelling.unknown(
              "tool", call.name(), functions().stream().map(Prompt.Function::name).toList()));
    }
    requirePhase(phase, tool.effect() == Effect.NONE ? OwnTool.Use.READS : OwnTool.Use.ACTS);
    List<String> allowed = state.plan.current().tools();
    if (allowed != null && !allowed.contains(call.name())) {
      throw new CallRefusal("This step may use only " + allowed + ".");
    }
    ObjectNode arguments = arguments(call, tool.function());
    if (tool.needsVerified()) {
      requireSupport(Json.strings(arguments.path(Setup.Offered.SUPPORT)));
      arguments.remove(Setup.Offered.SUPPORT);
    }
    return new Outside(tool, arguments);
  }

  private void requirePhase(Phase phase, OwnTool.Use use) {
    if (phase == Phase.WRAP_UP && use != OwnTool.Use.RECORDS) {
      throw new CallRefusal(
          "The work has ended. " + (offer.setup().marksShortfall() ? "Answer." : "Call report."));
    }
    if (phase == Phase.PLAN && use != OwnTool.Use.RECORDS && use != OwnTool.Use.READS) {
      throw new CallRefusal("Nothing may be changed before there is a plan. Call set_plan.");
    }
  }

  private void requireSupport(List<String> ids) {
    if (ids.isEmpty()
        || ids.stream().anyMatch(id -> state.findings.get(id).getVerdict() != Verdict.VERIFIED)) {
      List<String> verified =
          state.findings.all().stream()
              .filter(fact -> fact.getVerdict() == Verdict.VERIFIED)
              .map(Fact::getId)
              .toList();
      throw new CallRefusal(
          "This tool needs based_on to name findings that a check has verified. Verified so far: "
              + verified);
    }
  }

  private ObjectNode arguments(Reply.Call call, Prompt.Function tool) {
    try {
      JsonNode given = PlainJson.parse(call.arguments());
      if ((unquotes ? QuotedValues.unquote(tool.input(), given) : given)
          instanceof ObjectNode object) {
        return object;
      }
      throw new CallRefusal("The arguments must be a JSON object.");
    } catch (InvalidInputException e) {
      throw new CallRefusal("The arguments are not valid JSON: " + e.getMessage());
    }
  }
}
