package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.schemas.journal.Committed;
import dev.muster.schemas.journal.StepKind;
import java.util.Optional;

/** Supplies results from elsewhere for steps that the task's own journal lacks, as a fork does. */
@FunctionalInterface
public interface Substitutes {
  Substitutes NONE = (number, kind, name, input) -> Optional.empty();

  /** The recorded end of such a step, which is then journalled and charged; empty to run it. */
  Optional<Committed> find(int number, StepKind kind, String name, JsonNode input);
}
