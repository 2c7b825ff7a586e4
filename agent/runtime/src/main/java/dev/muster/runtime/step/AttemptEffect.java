package dev.muster.runtime.step;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Effect;
import dev.muster.schemas.admission.AskPermit;
import dev.muster.schemas.admission.CallState;
import dev.muster.schemas.admission.Permit;
import dev.muster.schemas.json.PlainJson;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** An effect that lasts a whole attempt, such as a command's, and the permit that it needs. */
final class AttemptEffect {
  private final Scope scope;
  private final Steps steps;
  private final AgentDefinition definition;

  AttemptEffect(Scope scope, Steps steps, AgentDefinition definition) {
    this.scope = scope;
    this.steps = steps;
    this.definition = definition;
  }

  /** Gives the result that a person confirmed, if the effect has happened already. */
  Optional<JsonNode> declare(Effect effect, @Nullable String lane) {
    steps.pauseIfDraining();
    if (definition.logic() == AgentDefinition.Logic.CODE && effect != Effect.NONE) {
      scope.control().noteEffect();
    }
    if (effect == Effect.LOCAL) {
      scope.enterWorkspace();
      scope.journal().sync();
    }
    // A person may have confirmed an effect that the agent no longer declares.
    if (effect != Effect.EXTERNAL
        && lane == null
        && !hasChanged("effect")
        && !hasChanged("protocol")) {
      return Optional.empty();
    }
    PermitClient permits = wholeAttempt(effect, lane);
    Permit permit = permits.obtain(waitsFor -> {});
    if (permit.getState() == CallState.HAPPENED) {
      return Optional.of(resultOf(permit));
    }
    if (permit.getState() != CallState.GRANTED) {
      throw permits.park(null);
    }
    try {
      scope.checkAlive();
    } catch (AttemptAbort halt) {
      permits.giveUp();
      throw halt;
    }
    if (effect == Effect.EXTERNAL) {
      scope.control().noteUnjournalledEffect();
    }
    return Optional.empty();
  }

  private PermitClient wholeAttempt(Effect effect, @Nullable String lane) {
    return new PermitClient(
        scope,
        AskPermit.newBuilder()
            .setCallKey(JournalledContext.WHOLE_ATTEMPT)
            .setTool(scope.dispatch().getRequest().getAgent())
            .setWholeAttempt(true)
            .setUnrepeatable(effect == Effect.EXTERNAL)
            .setTimeoutMs(Objects.requireNonNullElse(scope.account().remaining().getHardMs(), 0L))
            .setLane(lane));
  }

  private static JsonNode resultOf(Permit confirmed) {
    return PlainJson.parse(Objects.requireNonNullElse(confirmed.getResult(), "null"));
  }

  Optional<JsonNode> confirmedAsAnotherKind() {
    if (!hasChanged("kind")) {
      return Optional.empty();
    }
    PermitClient permits = wholeAttempt(Effect.NONE, null);
    Permit permit = permits.obtain(waitsFor -> {});
    if (permit.getState() == CallState.HAPPENED) {
      return Optional.of(resultOf(permit));
    }
    permits.giveUp();
    return Optional.empty();
  }

  List<String> changes() {
    return definition.version().changesSince(scope.history().definitions());
  }

  private boolean hasChanged(String key) {
    return changes().contains("agents." + scope.dispatch().getRequest().getAgent() + "." + key);
  }
}
