package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.runtime.ledger.TaskLedger;
import dev.muster.schemas.common.Hashes;
import dev.muster.schemas.journal.StepKind;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Says whether a step has the input that its recorded result was made from. */
final class StepMatch {
  /** A wait until a set time is shorter each time that it is asked for. */
  static final String SLEEP = "sleep";

  private StepMatch() {}

  /** With {@code builtIn}, only a tool's arguments count; see {@link BuiltInAgent}. */
  static boolean sameInput(Job job, Supplier<JsonNode> recorded, boolean builtIn) {
    StepKind kind = job.kind();
    if ((builtIn && kind != StepKind.TOOL)
        || (kind == StepKind.RUNTIME && job.name().equals(SLEEP))) {
      return true;
    }
    JsonNode live = Payloads.asRecorded(job.input());
    boolean describedByRuntime =
        kind == StepKind.RUNTIME
            || (kind == StepKind.RECORD && job.name().startsWith(TaskLedger.STEP_PREFIX));
    return describedByRuntime ? covers(live, recorded.get()) : same(live, recorded.get());
  }

  /** An earlier release may have recorded fewer fields. */
  private static boolean covers(JsonNode live, JsonNode recorded) {
    if (live.isObject() && recorded.isObject()) {
      return recorded
          .propertyStream()
          .allMatch(
              field ->
                  live.has(field.getKey()) && covers(live.get(field.getKey()), field.getValue()));
    }
    if (live.isArray() && recorded.isArray()) {
      return live.size() == recorded.size()
          && IntStream.range(0, live.size()).allMatch(i -> covers(live.get(i), recorded.get(i)));
    }
    return same(live, recorded);
  }

  private static boolean same(JsonNode one, JsonNode other) {
    return one.equals(other) || Hashes.canonical(one).equals(Hashes.canonical(other));
  }
}
