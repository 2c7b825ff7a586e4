package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.StepException;
import dev.muster.schemas.common.InvalidInputException;
import java.util.function.Function;

/** The kernel will not do what the model asked. The message tells the model why. */
final class CallRefusal extends RuntimeException {
  private static final long serialVersionUID = 1L;

  private final String why;

  CallRefusal(String why) {
    super(why, null, false, false);
    this.why = why;
  }

  /** What the runtime refuses, such as a contract or a ledger write, is the model's to correct. */
  static Function<JsonNode, OwnTool.Answer> onError(Function<JsonNode, OwnTool.Answer> handler) {
    return arguments -> {
      try {
        return handler.apply(arguments);
      } catch (StepException | InvalidInputException e) {
        throw new CallRefusal(String.valueOf(e.getMessage()));
      }
    };
  }

  @Override
  public String getMessage() {
    return why;
  }
}
