package dev.muster.kernel;

import static java.util.Objects.requireNonNullElse;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.BudgetExhaustedException;
import dev.muster.api.Prompt;
import dev.muster.api.Reply;
import dev.muster.api.Step;
import dev.muster.api.StepException;
import dev.muster.api.TokenUsage;
import dev.muster.runtime.step.JournalledContext;
import dev.muster.runtime.step.ModelRoute;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.task.ErrorClass;
import dev.muster.schemas.task.Usage;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Makes model calls as metered steps, each reserved at its worst case and charged at its true one.
 */
final class ModelCalls {
  static final String RETRIES_SPENT = "the budget of retries is spent";

  private static final int WRAP_UP_OUTPUT = 600;
  private static final int WRAP_UP_LEAST_CONTEXT = 400;
  private static final int WRAP_UP_MOST_CONTEXT = 4000;
  private static final Spend NOTHING = Spend.newBuilder().build();

  /**
   * The result of a model step.
   *
   * @param model the one that answered, which may be a fallback
   * @param retriesLimited whether the task has a budget of retries
   * @param warning set if the budget is nearly spent
   */
  record Called(
      String evidenceId,
      @Nullable String model,
      Reply reply,
      boolean retriesLimited,
      @Nullable String warning) {}

  /** The answer to a question outside the task's conversation. */
  record Aside(String evidenceId, String answer) {}

  private final JournalledContext context;
  private final Setup setup;
  private final Setup.ModelLimits limits;
  private final Dependencies dependencies;
  private final boolean holdsBack;
  private boolean tight;
  private boolean begun;
  private long longestReply;
  private long retriesOwed;
  private boolean retriesLimited;

  ModelCalls(JournalledContext context, Setup setup, Dependencies dependencies) {
    this.context = context;
    this.setup = setup;
    this.limits = setup.model();
    this.dependencies = dependencies;
    this.holdsBack = setup.canAct();
  }

  /** A working call, which leaves enough of the budget for a wrap-up. */
  Called work(Phase phase, ContextAssembler assembler, @Nullable JsonNode schema) {
    assembler.fit();
    while (true) {
      Transcript transcript = assembler.transcript();
      // A budget that has room for only one call is better spent on it than kept for a wrap-up.
      Spend holdBack = holdsBack && (begun || !tight) ? wrapUpCost(transcript) : NOTHING;
      int output =
          tight
              ? affordableOutput(left(), transcript.size().billable(), holdBack)
              : limits.maxOutputTokens();
      try {
        return converse(phase, transcript, output, holdBack, schema);
      } catch (BudgetExhaustedException e) {
        if (tight) {
          throw e;
        }
        // From here on each call first looks at what is left, and asks for a shorter reply.
        tight = true;
      } catch (StepException e) {
        if (e.errorClass() != ErrorClass.CONTEXT_OVERFLOW) {
          throw e;
        }
        if (!takeRetry()) {
          throw new BudgetExhaustedException(RETRIES_SPENT);
        }
        assembler.overflowed();
      }
    }
  }

  /**
   * A last call on what is left, in a smaller context if need be; empty if the task was resumed.
   */
  Optional<Called> wrapUp(ContextAssembler assembler) {
    assembler.fit();
    BudgetRoom left = left();
    if (context.resumed()) {
      return Optional.empty();
    }
    Transcript transcript = assembler.transcript();
    long input = left.input(limits, wrapUpOutput(), NOTHING);
    if (transcript.size().billable() > input) {
      assembler.squeeze(input, 1);
    }
    return Optional.of(
        converse(
            Phase.WRAP_UP,
            transcript,
            affordableOutput(left, transcript.size().billable(), NOTHING),
            NOTHING,
            null));
  }

  /** One narrow question, outside the task's conversation. Reasoning counts against its output. */
  Aside ask(String system, String question) {
    var aside = new Transcript(system, List.of(), new Prompt.User(question), setup, 1);
    if (setup.isFirstFormat()) {
      Called called = converse(Phase.VERIFY, aside, wrapUpOutput(), NOTHING, null);
      return new Aside(called.evidenceId(), called.reply().text().strip());
    }
    int output = affordableOutput(left(), aside.size().billable(), NOTHING);
    Called called = converse(Phase.VERIFY, aside, output, NOTHING, null);
    return new Aside(called.evidenceId(), AnswerText.withoutThinking(called.reply().text()));
  }

  /**
   * Draws a correction or a repair from the budget that all retries share; false if it is spent.
   */
  boolean takeRetry() {
    if (retriesLimited) {
      return context.record("retry", this::chargeRetry).asBoolean();
    }
    // With no limit to keep, it needs no step of its own, and is charged with the next call.
    retriesOwed++;
    return true;
  }

  private JsonNode chargeRetry(Step step) {
    boolean fits = requireNonNullElse(context.remaining().getRetries(), 1L) > 0;
    step.used(Usage.newBuilder().setRetries(fits ? 1 : 0).build());
    return BooleanNode.valueOf(fits);
  }

  void reopen() {
    tight = false;
  }

  private Called converse(
      Phase phase, Transcript transcript, int output, Spend holdBack, @Nullable JsonNode schema) {
    long input = transcript.size().billable();
    Prompt prompt = transcript.prompt(output, schema);
    ObjectNode description =
        transcript
            .describe()
            .put("phase", phase.name())
            .put("model", limits.name())
            .put("max_output", output);
    dependencies.contexts().accept(description.path("context").asText(), prompt);
    ModelRequest.Receiver receiver =
        (step, request, reply) -> receive(step, request, reply, prompt, transcript.size());
    List<ModelRoute> routes =
        models()
            .<ModelRoute>map(model -> new ModelRequest(model, prompt, input, holdBack, receiver))
            .toList();
    Called called =
        Json.read(context.callModel(ModelAgent.MODEL_STEP, description, routes), Called.class);
    TokenUsage used = called.reply().usage();
    longestReply = Math.max(longestReply, used == null ? 0 : used.output());
    begun = true;
    retriesOwed = 0;
    retriesLimited = called.retriesLimited();
    return called;
  }

  /** The task keeps the limits that it began with. A cost cap may have come with a resume. */
  private Stream<ModelEntry> models() {
    ModelEntry first = dependencies.models().getFirst();
    boolean capped = context.remaining().getCostMicros() != null;
    return Stream.concat(
        Stream.of(new ModelEntry(first.id(), first.model(), limits)),
        dependencies.models().stream()
            .skip(1)
            .filter(each -> !capped || each.limits().price() != null));
  }

  private JsonNode receive(
      Step step, ModelRequest request, Reply reply, Prompt prompt, PromptSize size) {
    Usage used = request.usage(reply.usage()).setRetries(retriesOwed).build();
    step.used(used);
    boolean standsIn = !request.id().equals(dependencies.models().getFirst().id());
    if (!begun
        && !standsIn
        && reply.usage() != null
        && !prompt.tools().isEmpty()
        && setup.earlierTurns().turns().isEmpty()
        && setup.images().isEmpty()) {
      dependencies.calibration().observe(size.firstEstimate(), reply.usage().input());
    }
    Allowance left = context.remaining();
    return Json.write(
        new Called(
            step.evidenceId(),
            request.name(),
            reply,
            left.getRetries() != null,
            BudgetWarning.after(left, request.meter(), used, reply.calls().size())));
  }

  /** A model that has reasoned at length will do so before its last report too. */
  private int wrapUpOutput() {
    long reasoning = setup.isFirstFormat() ? 0 : longestReply;
    return (int) Math.min(WRAP_UP_OUTPUT + reasoning, limits.maxOutputTokens());
  }

  private Spend wrapUpCost(Transcript transcript) {
    long input =
        (long) transcript.size().stable()
            + Math.clamp(
                transcript.size().inWindow() - transcript.size().stable(),
                WRAP_UP_LEAST_CONTEXT,
                WRAP_UP_MOST_CONTEXT);
    return Spend.newBuilder()
        .setTokens(input + wrapUpOutput())
        .setCostMicros(limits.worstCaseMicros(input, wrapUpOutput()))
        .setSteps(1)
        .build();
  }

  private BudgetRoom left() {
    return Json.read(
        context.record(
            "budget",
            step ->
                Json.write(
                    new BudgetRoom(
                        context.remaining().getTokens(), context.remaining().getCostMicros()))),
        BudgetRoom.class);
  }

  private int affordableOutput(BudgetRoom left, long input, Spend holdBack) {
    return left.output(limits, limits.maxOutputTokens(), input, holdBack);
  }
}
