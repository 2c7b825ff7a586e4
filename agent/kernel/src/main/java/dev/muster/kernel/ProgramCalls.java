package dev.muster.kernel;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.muster.api.Meter;
import dev.muster.api.Reply;
import dev.muster.api.Step;
import dev.muster.config.ConfigNode;
import dev.muster.models.Fallbacks;
import dev.muster.models.HttpModel;
import dev.muster.models.ModelConfig;
import dev.muster.models.Models;
import dev.muster.models.WireReply;
import dev.muster.models.WireRequest;
import dev.muster.runtime.step.AttemptAbort;
import dev.muster.runtime.step.KeyedSteps;
import dev.muster.runtime.step.ModelRoute;
import dev.muster.schemas.admission.Allowance;
import dev.muster.schemas.admission.Spend;
import dev.muster.schemas.common.InvalidInputException;
import dev.muster.schemas.task.ErrorClass;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** Makes model steps of the requests that an agent's own program sends. */
public final class ProgramCalls {
  private static final Spend NOTHING = Spend.newBuilder().build();
  private static final int LAST_MESSAGE_TOKENS = 300;

  private record Choice(String entry, ModelConfig config, ModelEntry model) {}

  /** Each of the agent's models, followed by its fallbacks. */
  private final List<List<Choice>> chains = new ArrayList<>();

  /** Reads an agent's list of {@code models}. */
  public ProgramCalls(ConfigNode listed, ConfigNode root, Models models) {
    var fallbacks = new Fallbacks(models, root);
    for (String name : listed.texts()) {
      List<Choice> chain = new ArrayList<>();
      fallbacks
          .chainOf(name, listed)
          .forEach(
              (entry, config) ->
                  chain.add(
                      new Choice(entry, config, ModelEntry.of(config, models.connect(config)))));
      if (!(chain.getFirst().model().model() instanceof HttpModel)) {
        throw listed.error("'" + name + "' is a plugin's model, which a program cannot call");
      }
      chains.add(chain);
    }
  }

  /** The names that a program may ask for. */
  public List<String> names() {
    return chains.stream().map(chain -> chain.getFirst().entry()).toList();
  }

  /**
   * Answers from the journal, or else from a model.
   *
   * @param live gets the first events of a new stream as they come. The rest are in the result.
   */
  public WireReply call(
      WireRequest request, KeyedSteps steps, Supplier<Allowance> remaining, Consumer<String> live) {
    List<Choice> chain = chainFor(request);
    Choice first = chain.getFirst();
    long input = ProgramInput.tokens(request, first.model().limits().inputTokens());
    JsonNode asked = Json.write(List.of(request.format(), request.headers(), request.body()));
    ObjectNode description =
        Json.object()
            .put("model", first.config().name())
            .put("tokens", input)
            .put("last", TokenEstimate.shorten(ProgramInput.last(request), LAST_MESSAGE_TOKENS));
    Supplier<List<ModelRoute>> routes =
        () -> {
          Allowance left = remaining.get();
          first.model().limits().requirePriceFor(left.getCostMicros());
          return chain.stream()
              .filter(each -> left.getCostMicros() == null || each.config().price() != null)
              .<ModelRoute>map(each -> new Forwarding(each, request, input, left, live))
              .toList();
        };
    return Json.read(
        steps.callModel(ModelAgent.MODEL_STEP, asked, description, routes), WireReply.class);
  }

  private List<Choice> chainFor(WireRequest request) {
    String wanted = request.body().path("model").asText();
    List<List<Choice>> suited =
        chains.stream().filter(chain -> request.format().suits(chain.getFirst().config())).toList();
    return Stream.of(
            suited.stream().filter(chain -> chain.getFirst().entry().equals(wanted)),
            suited.stream().filter(chain -> chain.getFirst().config().name().equals(wanted)),
            suited.stream())
        .flatMap(found -> found)
        .findFirst()
        .orElseThrow(
            () ->
                new InvalidInputException(
                    "None of this agent's models "
                        + names()
                        + " speaks the format of this request."))
        .stream()
        .filter(each -> request.format().suits(each.config()))
        .toList();
  }

  /**
   * The request on its way to one model, with a limit on the reply that the budget has room for.
   */
  private static final class Forwarding implements ModelRoute {
    private final HttpModel model;
    private final WireRequest request;
    private final Consumer<String> live;
    private final ModelRequest priced;
    private final int output;
    private boolean streaming;

    Forwarding(
        Choice choice, WireRequest request, long input, Allowance left, Consumer<String> live) {
      Setup.ModelLimits limits = choice.model().limits();
      int most = request.output(choice.config());
      var room = new BudgetRoom(left.getTokens(), left.getCostMicros());
      this.model = (HttpModel) choice.model().model();
      this.request = request;
      this.live = live;
      this.output =
          Math.max(
              1, room.output(limits, most * request.choices(), input, NOTHING) / request.choices());
      this.priced = new ModelRequest(choice.model(), input, output, request.choices());
    }

    @Override
    public String id() {
      return priced.id();
    }

    @Override
    public String name() {
      return priced.name();
    }

    @Override
    public boolean hasPrice() {
      return priced.hasPrice();
    }

    @Override
    public Meter meter() {
      return priced.meter();
    }

    @Override
    public void ping(Step step) throws InterruptedException {
      priced.ping(step);
    }

    @Override
    public JsonNode call(Step step, Runnable answering) throws InterruptedException {
      Consumer<String> events =
          event -> {
            streaming = true;
            live.accept(event);
          };
      WireReply answer;
      try {
        answer =
            ModelRequest.billed(
                step,
                () -> model.forward(request, output, ModelRequest.shown(step, answering), events));
      } catch (RuntimeException e) {
        if (streaming) {
          // Half a reply cannot be taken back from the program, so it starts again.
          throw AttemptAbort.failed(ErrorClass.TRANSIENT, String.valueOf(e.getMessage()));
        }
        throw e;
      }
      Reply reply = answer.reply();
      step.used(priced.usage(reply.usage()).build());
      var read =
          new Reply(reply.text(), reply.calls(), reply.finish(), Json.object(), reply.usage());
      JsonNode body = answer.events().isEmpty() ? answer.body() : Json.object();
      return Json.write(new WireReply(read, body, answer.events()))
          .<ObjectNode>require()
          .put("model", name());
    }
  }
}
