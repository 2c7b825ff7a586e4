package dev.muster.kernel;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import dev.muster.api.Delta;
import dev.muster.api.Meter;
import dev.muster.api.ModelException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.Step;
import dev.muster.api.StepException;
import dev.muster.api.TokenUsage;
import dev.muster.models.Price;
import dev.muster.runtime.step.ModelDown;
import dev.muster.runtime.step.ModelRoute;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Usage;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One prompt on its way to one model, within that model's limits and at its price. */
final class ModelRequest implements ModelRoute {
  /** Makes a step's result of a reply. */
  interface Receiver {
    JsonNode receive(Step step, ModelRequest request, Reply reply);
  }

  private final ModelEntry entry;
  private final Prompt prompt;
  private final Meter meter;
  private final Receiver receiver;

  /** A call to a provider. */
  interface Call<T> {
    T make() throws InterruptedException;
  }

  ModelRequest(ModelEntry entry, Prompt asked, long input, Spend holdBack, Receiver receiver) {
    this(entry, asked, input, 1, holdBack, receiver);
  }

  /** Prices a request that another sends, for that many replies. */
  ModelRequest(ModelEntry entry, long input, int output, int choices) {
    this(
        entry,
        new Prompt("", List.of(), List.of(), output),
        input,
        choices,
        Spend.newBuilder().build(),
        (step, request, reply) -> Json.write(reply));
  }

  private ModelRequest(
      ModelEntry entry, Prompt asked, long input, long choices, Spend holdBack, Receiver receiver) {
    Setup.ModelLimits limits = entry.limits();
    int output = Math.min(asked.maxOutputTokens(), limits.maxOutputTokens());
    this.entry = entry;
    this.receiver = receiver;
    this.prompt =
        new Prompt(asked.system(), asked.tools(), asked.messages(), output, asked.outputSchema());
    this.meter =
        new Meter(
            input + output * choices,
            limits.worstCaseMicros(input, output * choices),
            holdBack,
            limits.lane(),
            Duration.ofMillis(limits.timeoutMs()));
  }

  @Override
  public String id() {
    return entry.id();
  }

  @Override
  public String name() {
    return entry.limits().name();
  }

  @Override
  public Meter meter() {
    return meter;
  }

  @Override
  public boolean hasPrice() {
    return entry.limits().price() != null;
  }

  @Override
  public JsonNode call(Step step, Runnable answering) throws InterruptedException {
    return receiver.receive(step, this, complete(step, prompt, shown(step, answering)));
  }

  static Consumer<Delta> shown(Step step, Runnable answering) {
    return delta -> {
      answering.run();
      step.show(Step.Piece.valueOf(delta.kind().name()), delta.text());
    };
  }

  @Override
  public void ping(Step step) throws InterruptedException {
    var simplest =
        new Prompt("", List.of(), List.of(new Prompt.User("Say OK.")), prompt.maxOutputTokens());
    step.used(usage(complete(step, simplest, delta -> {}).usage()).build());
  }

  private Reply complete(Step step, Prompt sent, Consumer<Delta> deltas)
      throws InterruptedException {
    return billed(step, () -> entry.model().complete(sent, deltas));
  }

  /** A call that fails stays charged at its worst case, unless it cannot have been billed. */
  static <T> T billed(Step step, Call<T> call) throws InterruptedException {
    try {
      return call.make();
    } catch (ModelException e) {
      if (!e.kind().maybeBilled()) {
        step.used(Usage.newBuilder().build());
      }
      throw failure(e);
    }
  }

  /** What the provider counted, or else the worst case. */
  Usage.Builder usage(@Nullable TokenUsage tokens) {
    if (tokens == null) {
      return Usage.newBuilder().setTokens(meter.tokens()).setCostMicros(meter.costMicros());
    }
    Price price = entry.limits().price();
    return Usage.newBuilder()
        .setTokens(tokens.total())
        .setInputTokens(tokens.input())
        .setOutputTokens(tokens.output())
        .setCachedTokens(tokens.cacheRead())
        .setCostMicros(price == null ? 0 : price.costMicros(tokens));
  }

  private static StepException failure(ModelException e) {
    String message = String.valueOf(e.getMessage());
    Duration retryAfter = requireNonNullElse(e.retryAfter(), Duration.ZERO);
    ErrorClass errorClass =
        switch (e.kind()) {
          case UNAVAILABLE, LOST -> ErrorClass.TRANSIENT;
          case STALLED -> ErrorClass.STALLED;
          case EMPTY -> ErrorClass.EMPTY_REPLY;
          case CONTEXT_OVERFLOW -> ErrorClass.CONTEXT_OVERFLOW;
          case CREDENTIALS -> ErrorClass.CREDENTIALS;
          case PERMISSION -> ErrorClass.PERMISSION;
          case QUOTA -> ErrorClass.QUOTA;
          case REJECTED -> ErrorClass.CONFIGURATION;
        };
    return e.kind() == ModelException.Kind.UNAVAILABLE || e.isUnanswered()
        ? new ModelDown(symptom(e), message, retryAfter)
        : new StepException(errorClass, message, retryAfter);
  }

  private static ModelDown.Symptom symptom(ModelException e) {
    if (e.isUnanswered()) {
      return ModelDown.Symptom.UNANSWERED;
    }
    if (e.isUnreachable()) {
      return ModelDown.Symptom.UNREACHABLE;
    }
    return e.isServerError() ? ModelDown.Symptom.SERVER_ERROR : ModelDown.Symptom.OVERLOADED;
  }
}
