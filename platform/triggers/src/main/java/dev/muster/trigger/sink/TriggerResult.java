package dev.muster.trigger.sink;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.NullNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.expressions.Expression;
import dev.muster.schemas.admission.Origin;
import dev.muster.schemas.admission.Triggered;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.json.PlainJson;
import dev.muster.schemas.task.Report;
import dev.muster.trigger.config.Destination;
import java.util.Optional;
import java.util.function.Function;

/** A report of a trigger's task, with what the task came from. */
public record TriggerResult(Report report, Triggered trigger) {
  /** What the sink gets, unless {@code to.when} leaves this result out. */
  Optional<JsonNode> shape(Destination to) {
    ObjectNode whole = withSource();
    Function<String, Object> variables = name -> name.equals("report") ? whole : input();
    Expression when = to.when();
    Expression value = to.value();
    if (when != null && !InvalidInputException.at("to.when", () -> when.holds(variables))) {
      return Optional.empty();
    }
    return Optional.of(
        value == null
            ? whole
            : InvalidInputException.at("to.value", () -> value.evaluate(variables)));
  }

  ObjectNode withSource() {
    Origin source = trigger.getSource();
    return PlainJson.toTree(report)
        .set("source", source == null ? NullNode.getInstance() : PlainJson.toTree(source));
  }

  private JsonNode input() {
    String input = trigger.getInput();
    return input == null ? NullNode.getInstance() : PlainJson.parse(input);
  }
}
